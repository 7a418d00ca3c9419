import type { OrchestrationContext } from 'durable-functions';
import { ORCHESTRATORS, type Page } from './contract';
import type { Steps } from './steps';

/** One page of the plan: starts its workers, which share out the items among themselves. */
export function* middle({ df }: OrchestrationContext): Steps<void> {
  const { runId, page, workers } = df.getInput<Page & { workers: number }>();
  yield df.Task.all(
    Array.from({ length: workers }, (_worker, lane) =>
      df.callSubOrchestrator(ORCHESTRATORS.worker, { runId, page, lane }, `${runId}.${page}.${lane}`),
    ),
  );
}
