import { startsWithDays } from '../../model/duration';
import { dependenciesOf } from '../../model/object';
import { plural } from '../../model/text';
import { isoTime } from '../../model/time';
import { MINUTE } from './clock';
import { describeSchedule, timesOf, UNIT_MS } from './grid';
import { isReady } from './marks';
import { intersect, type Range, sizeOf } from './spans';
import { dueTime, type Need, type Timeline } from './timeline';

const SHORTEST_ADVISED_MS = 15 * MINUTE;

export const countOf = (count: number): string => plural(count, 'slice');

/** Why none of an object's slices can run, whatever the time. */
export function whyIdle({ listed, pipeline, period }: Timeline): string | undefined {
  const name = `its pipeline "${listed.pipeline}"`;
  if (!listed.enabled) return 'it is disabled';
  if (pipeline?.paused) return `${name} is paused`;
  if (sizeOf(period) > 0) return undefined;
  if (pipeline?.start === undefined) return `${name} is inactive, since it has no active period. Give it a start`;
  return `the active period of ${name} holds no slice`;
}

export function warningsOf(timeline: Timeline, now: number): string[] {
  const { id, slices, pipeline, period } = timeline;
  const warnings = misleadingSpans(timeline).map(
    (span) => `"${id}" has the timespan ${span}, which starts with days, as in Data Factory. One day is 1.00:00:00.`,
  );
  if (sizeOf(period) === 0) warnings.push(`"${id}" has no slices: ${whyIdle(timeline)}.`);
  if (pipeline?.mode === 'oneTime') {
    if (sizeOf(period) > 0 && slices.style === 'endOfInterval' && dueTime(timeline, 0) > now) {
      const due = isoTime(dueTime(timeline, 0));
      warnings.push(
        `"${id}" runs once, at the end of its window: ${due}. \`style: startOfInterval\` runs it at the start.`,
      );
    }
  } else if (UNIT_MS[slices.frequency] * slices.interval < SHORTEST_ADVISED_MS) {
    warnings.push(`"${id}" has a slice ${describeSchedule(slices)}. Slices under 15 minutes make many small commits.`);
  }
  return warnings;
}

function misleadingSpans({ slices, spec }: Timeline): string[] {
  const groups = [slices, { timeout: spec.timeout }, spec.external ?? {}, ...dependenciesOf(spec)];
  const values = groups.flatMap((group): unknown[] => Object.values(group));
  return [...new Set(values.filter((value) => typeof value === 'string').filter(startsWithDays))];
}

/** The parts of a need that are not Ready and that lie outside the input's active period, so will never run. */
export function outOfPeriod(need: Need): Range[] {
  const { period, marks } = need.input;
  const sides = [
    intersect(need, { from: -Infinity, to: period.from }),
    intersect(need, { from: period.to, to: Infinity }),
  ];
  return sides.flatMap((side) => marks.where(side, (mark) => !isReady(mark)));
}

export function outOfPeriodText({ id, grid, listed }: Timeline, range: Range): string {
  const { start, end } = timesOf(grid, range);
  return (
    `"${id}" from ${start} to ${end} is outside the active period of its pipeline "${listed.pipeline}". ` +
    'Widen the period, or mark those slices Ready.'
  );
}
