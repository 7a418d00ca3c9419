import { Cron } from 'croner';
import type { PipelineSpec } from '../model/pipeline';

const MINUTE = 60_000;

/** The first time after `after` that the pipeline's cron names inside its active period. */
export function nextOccurrence({ cron, timeZone, start, end }: PipelineSpec, after: number): number | undefined {
  if (cron === undefined) return undefined;
  const schedule = new Cron(cron, { timezone: timeZone });
  const from = Math.max(after, start === undefined ? after : Date.parse(start) - 1);
  // In the hour that a clock change repeats, the library can answer with that hour's first pass, which is over.
  const next = schedule.nextRuns(cron.trim().startsWith('*') ? 62 : 2, new Date(from)).find((time) => +time > from);
  return next && (end === undefined || +next < Date.parse(end)) ? +next : undefined;
}

/** The latest occurrence in (after, now]. However many were missed, there is one. */
export function dueOccurrence(pipeline: PipelineSpec, after: number, now: number): number | undefined {
  // Looks back in growing steps, so that a long outage of a frequent pipeline costs little.
  for (let span = MINUTE; ; span *= 4) {
    const from = Math.max(after, now - span);
    let latest: number | undefined;
    for (let next = nextOccurrence(pipeline, from); next !== undefined && next <= now;) {
      latest = next;
      next = nextOccurrence(pipeline, next);
    }
    if (latest !== undefined || from === after) return latest;
  }
}
