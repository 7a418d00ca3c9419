import { z } from 'zod';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** Milliseconds since 1970 of an ISO 8601 date or time. Without a zone it is UTC, whatever the machine's. */
export function parseTime(text: string): number | undefined {
  const [, date, time = '00:00', zone = 'Z'] = ISO_TIME.exec(text.trim()) ?? [];
  const midnight = Date.parse(`${date}T00:00Z`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(midnight) || isoTime(midnight).slice(0, 10) !== date) return undefined;
  const ms = Date.parse(`${date}T${time}${zone.toUpperCase().replace(/^([+-]\d\d)$/, '$1:00')}`);
  return Number.isNaN(ms) ? undefined : ms;
}

export const isoTime = (ms: number = Date.now()): string => new Date(ms).toISOString();

export const hasZone = (text: string): boolean => ISO_TIME.exec(text.trim())?.[3] !== undefined;

/** A time as it was written. */
export const TimeText = z
  .string()
  .refine((text) => parseTime(text) !== undefined, 'must be an ISO 8601 time, such as 2026-04-17T00:00:00Z');

/** An instant, normalised to UTC with milliseconds so that instants compare as text. */
export const Time = TimeText.transform((text) => isoTime(parseTime(text)));

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}

export const TimeZone = z.string().refine(isTimeZone, 'must be an IANA time zone, such as Europe/London');
