import { durationMs } from '../../model/duration';
import { configError } from '../../model/failure';
import type { Dependency } from '../../model/object';
import { type Clock, DAY } from './clock';
import { compileExpression, type Window } from './expression';

/** The period of an input that a slice needs, as instants. */
export type InputPeriod = (slice: Window) => { start: number; end: number };

export function inputPeriod({ offset, size, startTime, endTime }: Dependency): InputPeriod {
  const [shift, length] = [durationMs(offset), durationMs(size)];
  const startOf = startTime === undefined ? ({ start }: Window) => start : timeExpression(startTime);
  const endOf = endTime === undefined ? ({ end }: Window) => end : timeExpression(endTime);
  return (slice) => {
    const start = moved(startOf(slice), shift, slice.clock);
    return {
      start,
      end: size === undefined ? moved(endOf(slice), shift, slice.clock) : moved(start, length, slice.clock),
    };
  };
}

/** Whole days are calendar days, so "a day earlier" is still midnight after the clocks have changed. */
function moved(instant: number, by: number, clock: Clock): number {
  return by !== 0 && by % DAY === 0 ? clock.toInstant(clock.toLocal(instant) + by) : instant + by;
}

function timeExpression(text: string): (slice: Window) => number {
  const expression = compileExpression(text);
  if (expression.type !== 'time') throw configError('BAD_EXPRESSION', `"${text}" gives a number, and not a time.`);
  return (slice) => expression.value(slice);
}
