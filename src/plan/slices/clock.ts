import { IANAZone } from 'luxon';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Converts between instants and a zone's wall-clock times. A wall-clock time is written as if it were UTC. */
export interface Clock {
  toLocal(instant: number): number;
  /** The first instant at which the clock shows that time or later, so a later time never gives an earlier instant. */
  toInstant(local: number): number;
}

export const UTC: Clock = { toLocal: (instant) => instant, toInstant: (local) => local };

const clocks = new Map([['UTC', UTC]]);

export function clockOf(timeZone: string): Clock {
  const clock = clocks.get(timeZone) ?? zoneClock(IANAZone.create(timeZone));
  clocks.set(timeZone, clock);
  return clock;
}

function zoneClock(zone: IANAZone): Clock {
  const exactOffset = (instant: number) => Math.round(zone.offset(instant) * MINUTE);
  // Asking the zone is slow, and the answer changes on few days.
  const byDay = new Map<number, number>();
  function offsetOn(day: number): number {
    const offset = byDay.get(day) ?? exactOffset(day * DAY);
    byDay.set(day, offset);
    return offset;
  }
  function offsetAt(instant: number): number {
    const day = Math.floor(instant / DAY);
    return offsetOn(day) === offsetOn(day + 1) ? offsetOn(day) : exactOffset(instant);
  }
  const toLocal = (instant: number) => instant + offsetAt(instant);

  function toInstant(local: number): number {
    const [byOld, byNew] = [local - offsetAt(local - DAY), local - offsetAt(local + DAY)];
    if (toLocal(byOld) === local) return byOld;
    if (toLocal(byNew) === local) return byNew;
    // The clock jumped over this time. Find the jump.
    let [before, after] = [byNew, byOld];
    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      if (toLocal(middle) < local) before = middle;
      else after = middle;
    }
    return after;
  }
  return { toLocal, toInstant };
}

/** The remainder, which is never negative. */
export const modulo = (value: number, by: number): number => ((value % by) + by) % by;

export const floorTo = (value: number, unit: number): number => value - modulo(value, unit);

/** Months since January 1970. */
export function monthOf(time: number): number {
  const date = new Date(time);
  return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
}

export const startOfMonth = (month: number): number => Date.UTC(1970, month);

/** Keeps the day of the month, or takes the last day of a month that is too short. */
export function addMonths(time: number, months: number): number {
  const month = monthOf(time) + months;
  const lastDay = startOfMonth(month + 1) - DAY;
  return Math.min(startOfMonth(month) + floorTo(time, DAY) - startOfMonth(monthOf(time)), lastDay) + modulo(time, DAY);
}
