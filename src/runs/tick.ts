import type { App } from '../app/app';
import { toFailure } from '../model/failure';
import type { PipelineSpec } from '../model/pipeline';
import { dueOccurrence } from '../plan/schedule';
import { newRunId } from '../state/run-records';
import { reconcileRuns } from './reap';
import { launch } from './start-run';

/** A pipeline that is slower than its schedule would otherwise pile up runs. What is due meanwhile starts once, later. */
const MAX_RUNS_IN_FLIGHT = 2;

/** The timer's work: starts each pipeline that has come due. A missed or doubled tick starts it once. */
export async function tick(app: App, now: number): Promise<void> {
  await alone(app, {}, () => reconcileRuns(app, now));
  for (const { name, value, problem, updatedAt } of await app.catalog.pipelines.all()) {
    if (value) await alone(app, { pipeline: name }, () => startIfDue(app, name, value, Date.parse(updatedAt), now));
    else app.log('error', 'tick.failed', { pipeline: name, message: problem });
  }
}

/** Keeps one pipeline's failure from holding up the others. */
async function alone(app: App, fields: object, action: () => Promise<void>): Promise<void> {
  await action().catch((error: unknown) => app.log('error', 'tick.failed', { ...fields, ...toFailure(error) }));
}

async function startIfDue(
  app: App,
  name: string,
  pipeline: PipelineSpec,
  editedAt: number,
  now: number,
): Promise<void> {
  if (pipeline.cron === undefined || pipeline.paused) return;
  const { schedules, runs } = app.state;
  const schedule = `${pipeline.cron} ${pipeline.timeZone}`;
  const stored = await schedules.get(name);
  // A new or changed schedule counts from when it was written, not from the beginning of time.
  const isKnown = stored?.value.schedule === schedule;
  const after = isKnown ? stored.value.startedUpTo : Math.max(editedAt, stored?.value.startedUpTo ?? 0);
  const due = dueOccurrence(pipeline, after, now);
  if (due !== undefined) {
    const inFlight = (await runs.active.list()).filter(({ value }) => value.pipeline === name);
    if (inFlight.length >= MAX_RUNS_IN_FLIGHT) return;
    const runId = newRunId(due, name);
    if (!(await runs.find(runId)))
      await launch(app, { runId, trigger: 'timer', startedBy: 'timer' }, { pipeline: name });
  }
  if (due !== undefined || !isKnown) await schedules.swap(name, { schedule, startedUpTo: due ?? after }, stored?.etag);
}
