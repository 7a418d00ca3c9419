import type { OrchestrationContext } from 'durable-functions';
import type { Lane } from './contract';
import { call, sleep, type Steps } from './steps';

/** Each turn adds at most 8 events, and 56 if storage is failing. Starting anew keeps the history short. */
const TURNS_PER_HISTORY = 8;

/** One lane of a page: has items claimed and loaded until none is left for it. */
export function* worker(context: OrchestrationContext): Steps<void> {
  const lane = context.df.getInput<Lane>();
  try {
    for (let turn = 0; turn < TURNS_PER_HISTORY; turn++) {
      const { done, waitMs } = yield* call(context, 'load', lane);
      if (done) return;
      if (waitMs > 0) yield* sleep(context, waitMs);
    }
  } catch {
    // Failing would end the middle's wait while other workers still load. They, or the run's end, see to the rest.
    return;
  }
  context.df.continueAsNew(lane);
}
