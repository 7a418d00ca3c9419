import type { OrchestrationContext, Task } from 'durable-functions';
import type { Activities } from './contract';

export type Steps<Result> = Generator<Task, Result, unknown>;

/** With these waits, an activity outlasts about five minutes of storage being down. */
const RETRY_WAITS_MS = [1000, 3000, 10_000, 30_000, 90_000, 180_000];

export function* sleep({ df }: OrchestrationContext, ms: number): Steps<void> {
  yield df.createTimer(new Date(df.currentUtcDateTime.getTime() + ms));
}

/** Calls an activity, and again if it throws. Activities throw only when their host or storage fails. */
export function* call<Name extends keyof Activities>(
  context: OrchestrationContext,
  name: Name,
  input: Activities[Name]['input'],
): Steps<Activities[Name]['result']> {
  for (const wait of RETRY_WAITS_MS) {
    try {
      return (yield context.df.callActivity(name, input)) as Activities[Name]['result'];
    } catch {
      yield* sleep(context, wait);
    }
  }
  return (yield context.df.callActivity(name, input)) as Activities[Name]['result'];
}
