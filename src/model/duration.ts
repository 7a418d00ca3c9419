import { z } from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const WITH_UNIT = /^(-)?(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)$/;
const TIMESPAN = /^(-)?(?:(\d+)[.:])?(\d{1,2}):([0-5]\d):([0-5]\d)$/;

/** As in .NET, three fields that start above 23 are days, hours and minutes: 24:00:00 is 24 days. */
export function startsWithDays(text: string): boolean {
  const span = TIMESPAN.exec(text.trim());
  return span !== null && span[2] === undefined && Number(span[3]) > 23;
}

/** Milliseconds in `90s`, `15m`, `2h` or `7d`, or in a Data Factory timespan, `[d.]hh:mm:ss`. */
export function parseDuration(text: string): number | undefined {
  const unit = WITH_UNIT.exec(text.trim());
  if (unit) return (unit[1] ? -1 : 1) * Math.round(Number(unit[2]) * (UNIT_MS[unit[3] ?? ''] ?? 1));
  const span = TIMESPAN.exec(text.trim());
  if (!span) return undefined;
  const written = [2, 3, 4, 5].map((group) => Number(span[group] ?? 0));
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = startsWithDays(text) ? written.slice(1) : written;
  if (hours > 23) return undefined;
  return (span[1] ? -1 : 1) * (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

export const Duration = z
  .string()
  .refine(
    (text) => parseDuration(text) !== undefined,
    'must be a duration such as 90s, 15m, 2h or 7d, or [d.]hh:mm:ss (a day is 1.00:00:00)',
  );

/** Milliseconds in a value that `Duration` has accepted, or 0 for none. */
export function durationMs(text: string | undefined): number {
  return text === undefined ? 0 : (parseDuration(text) ?? 0);
}
