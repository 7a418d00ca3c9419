import type { OrchestrationContext } from 'durable-functions';
import { ORCHESTRATORS, type Run, type Stop } from './contract';
import { call, type Steps } from './steps';

/** One run: reads the control table page by page, freezes the plan, and runs the plan's pages in order. */
export function* top(context: OrchestrationContext): Steps<void> {
  const { runId } = context.df.getInput<Run>();
  let stop: Stop | undefined;
  try {
    stop = yield* planAndLoad(context, runId);
  } catch (error) {
    stop = { code: 'ORCHESTRATION_FAILED', message: String(error).slice(0, 2000) };
  }
  yield* call(context, 'finishRun', { runId, stop });
}

function* planAndLoad(context: OrchestrationContext, runId: string): Steps<Stop | undefined> {
  let controlPages = 0;
  let from: string | undefined;
  do {
    const read = yield* call(context, 'readControlPage', { runId, page: controlPages++, from });
    if (read.stop) return read.stop;
    from = read.next;
  } while (from);

  const { workersByPage = [], stop } = yield* call(context, 'freezePlan', { runId, controlPages });
  for (const [page, workers] of workersByPage.entries()) {
    if (workers > 0)
      yield context.df.callSubOrchestrator(ORCHESTRATORS.middle, { runId, page, workers }, `${runId}.${page}`);
  }
  return stop;
}
