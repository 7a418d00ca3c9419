import { configError } from '../../model/failure';
import type { Comparison } from './dialect';

const ISO = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?\s*(?:Z|UTC|([+-])(\d\d)(?::?(\d\d))?)?$/i;

/** A point in time in UTC. The fraction is kept as its digits, so it has any precision. */
export interface Moment {
  /** YYYY-MM-DD */
  date: string;
  /** hh:mm:ss */
  time: string;
  /** Without trailing zeros, so it is empty on a whole second. */
  fraction: string;
}

/** Reads ISO 8601 with a space or T, any number of fractional digits and an optional zone. No zone means UTC. */
export function parseMoment(text: string): Moment | undefined {
  const match = ISO.exec(text.trim());
  if (!match) return undefined;
  const [, date = '', minutes = '00:00', seconds = '00', fraction = '', sign, zoneHours = 0, zoneMinutes = 0] = match;
  // Only whole seconds pass through a Date, which holds them exactly.
  const local = new Date(`${date}T${minutes}:${seconds}Z`);
  if (Number.isNaN(local.getTime()) || !local.toISOString().startsWith(date)) return undefined;
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const utc = new Date(local.getTime() - offset * 60_000).toISOString();
  return { date: utc.slice(0, -14), time: utc.slice(-13, -5), fraction: fraction.replace(/0+$/, '') };
}

/** Like `parseMoment`, for a value that is compared with the date or time column `column`. */
export function requireMoment(text: string, column: string): Moment {
  const moment = parseMoment(text);
  if (moment) return moment;
  throw configError(
    'BAD_BOUND',
    `"${text}" cannot be compared with the column "${column}". Write a date or time as 2024-03-01T10:00:00Z.`,
  );
}

export const momentText = ({ date, time, fraction }: Moment): string => `${date} ${time}${fraction && `.${fraction}`}`;

/**
 * The same comparison for a column that keeps `digits` fractional digits, since a database would round a longer
 * value. Undefined when no value of the column can meet it.
 */
export function atPrecision(
  moment: Moment,
  is: Comparison,
  digits: number,
): { is: Comparison; text: string } | undefined {
  if (moment.fraction.length <= digits) return { is, text: momentText(moment) };
  const text = momentText({ ...moment, fraction: moment.fraction.slice(0, digits) });
  return is === '=' ? undefined : { is: is.startsWith('>') ? '>' : '<=', text };
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Checks a value that is compared with the numeric column `column`. Some databases would read other text as 0. */
export function requireNumber(text: string, column: string): string {
  if (NUMBER.test(text.trim())) return text.trim();
  throw configError('BAD_BOUND', `"${text}" cannot be compared with the column "${column}", which holds numbers.`);
}
