import { addMonths, type Clock, DAY, floorTo, HOUR, MINUTE, monthOf, startOfMonth } from './clock';

export type ValueType = 'time' | 'number';

/** One of Data Factory's functions. A time is an instant in milliseconds. */
export interface DateFunction {
  takes: ValueType[];
  gives: ValueType;
  apply(clock: Clock, time: number, amount: number): number;
}

const SECOND = 1000;
const TICKS_PER_MS = 10_000;
const YEAR_ONE = -62_135_596_800_000;

const elapsed = (unit: number): DateFunction => ({
  takes: ['time', 'number'],
  gives: 'time',
  apply: (_clock, time, amount) => time + amount * unit,
});

const calendar = (move: (local: number, amount: number) => number): DateFunction => ({
  takes: move.length === 2 ? ['time', 'number'] : ['time'],
  gives: 'time',
  apply: (clock, time, amount) => clock.toInstant(move(clock.toLocal(time), amount)),
});

const part = (read: (local: Date) => number): DateFunction => ({
  takes: ['time'],
  gives: 'number',
  apply: (clock, time) => read(new Date(clock.toLocal(time))),
});

const nextMonth = (local: number) => startOfMonth(monthOf(local) + 1);

export const DATE_FUNCTIONS: Record<string, DateFunction> = {
  'Time.AddHours': elapsed(HOUR),
  'Time.AddMinutes': elapsed(MINUTE),
  'Time.StartOfHour': {
    takes: ['time'],
    gives: 'time',
    apply: (clock, time) => time - clock.toLocal(time) + floorTo(clock.toLocal(time), HOUR),
  },
  'Date.AddDays': calendar((local, days) => local + days * DAY),
  'Date.AddWeeks': calendar((local, weeks) => local + weeks * 7 * DAY),
  'Date.AddMonths': calendar(addMonths),
  'Date.AddQuarters': calendar((local, quarters) => addMonths(local, quarters * 3)),
  'Date.AddYears': calendar((local, years) => addMonths(local, years * 12)),
  'Date.StartOfDay': calendar((local) => floorTo(local, DAY)),
  'Date.EndOfDay': calendar((local) => floorTo(local, DAY) + DAY - SECOND),
  'Date.EndOfMonth': calendar((local) => nextMonth(local) - SECOND),
  'Date.Day': part((date) => date.getUTCDate()),
  'Date.DayOfWeek': part((date) => date.getUTCDay()),
  'Date.DayOfYear': part((date) => Math.floor((+date - startOfMonth(floorTo(monthOf(+date), 12))) / DAY) + 1),
  'Date.DaysInMonth': part((date) => new Date(nextMonth(+date) - DAY).getUTCDate()),
  'DateTime.Ticks': { takes: ['time'], gives: 'number', apply: (_clock, time) => (time - YEAR_ONE) * TICKS_PER_MS },
  'DateTime.From': {
    takes: ['number'],
    gives: 'time',
    apply: (_clock, ticks) => Math.round(ticks / TICKS_PER_MS) + YEAR_ONE,
  },
};
