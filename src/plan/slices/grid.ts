import { durationMs } from '../../model/duration';
import type { SliceRange } from '../../model/run';
import type { SlicesSpec } from '../../model/slices';
import { hasZone, isoTime, parseTime } from '../../model/time';
import {
  addMonths,
  type Clock,
  clockOf,
  DAY,
  floorTo,
  HOUR,
  MINUTE,
  modulo,
  monthOf,
  startOfMonth,
  UTC,
} from './clock';
import type { Range } from './spans';

export const UNIT_MS = { minute: MINUTE, hour: HOUR, day: DAY, week: 7 * DAY, month: 30.436875 * DAY };
const DEFAULT_ANCHOR = '0001-01-01';
/** A zone's offset in the year 1 is local mean time. Short slices line up with its modern one. */
const MODERN_TIME = Date.UTC(2020, 0, 1);

/** Numbered slices that cover all of time. Slice `k` is [boundary(k), boundary(k + 1)). */
export interface Grid {
  /** Grids with the same key give the same numbers to the same slices. */
  key: string;
  boundary(index: number): number;
  /** The slice that holds an instant. */
  indexAt(instant: number): number;
}

export function gridOf(spec: SlicesSpec, timeZone: string): Grid {
  const { frequency, interval, exact, anchor = DEFAULT_ANCHOR } = spec;
  const clock = clockOf(timeZone);
  const written = parseTime(anchor) ?? 0;
  const local = hasZone(anchor) ? clock.toLocal(written) : written;
  const offset = durationMs(spec.offset);
  const step = UNIT_MS[frequency] * interval;

  // The origin is moved to 1970, so that every anchor of one grid gives the same numbers.
  if (frequency === 'month') {
    const month = modulo(monthOf(local), interval);
    const origin = exact ? local : startOfMonth(monthOf(local));
    const boundary = (index: number) => addMonths(origin, month + index * interval - monthOf(local)) + offset;
    const key = `${interval} months from ${month}+${origin - startOfMonth(monthOf(local))}+${offset} ${timeZone}`;
    return onClock(key, clock, step, boundary);
  }
  const origin = (exact ? local : floorTo(local, Math.min(UNIT_MS[frequency], DAY))) + offset;
  if (step > HOUR) {
    const first = modulo(origin, step);
    return onClock(`${step} ms from ${first} ${timeZone}`, clock, step, (index) => first + index * step);
  }
  // Slices of an hour or less keep their length when clocks change, so a day has fewer or more of them.
  const reference = spec.anchor === undefined || written < 0 ? MODERN_TIME : written;
  const first = modulo(origin - (clock.toLocal(reference) - reference), step);
  return onClock(`${step} ms from ${first} UTC`, UTC, step, (index) => first + index * step);
}

function onClock(key: string, clock: Clock, usualStep: number, localBoundary: (index: number) => number): Grid {
  const boundary = (index: number) => clock.toInstant(localBoundary(index));
  const origin = localBoundary(0);
  function indexAt(instant: number): number {
    let index = Math.floor((instant - origin) / usualStep);
    while (boundary(index) > instant) index--;
    while (boundary(index + 1) <= instant) index++;
    return index;
  }
  return { key, boundary, indexAt };
}

/** The grid of a one-time pipeline, whose slice 0 is the given window. */
export function oneWindow(start: number, end: number): Grid {
  const step = Math.max(1, end - start);
  return onClock('once', UTC, step, (index) => start + index * step);
}

/** The slices that overlap [from, to). An empty period gives the slice that holds its instant. */
export function overlapping(grid: Grid, from: number, to: number): Range {
  return { from: grid.indexAt(from), to: grid.indexAt(Math.max(from, to - 1)) + 1 };
}

export function timesOf(grid: Grid, { from, to }: Range): SliceRange {
  return { start: isoTime(grid.boundary(from)), end: isoTime(grid.boundary(to)) };
}

export function describeSchedule({ frequency, interval }: SlicesSpec): string {
  return interval === 1 ? `every ${frequency}` : `every ${interval} ${frequency}s`;
}
