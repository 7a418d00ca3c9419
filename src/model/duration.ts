import { z } from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const WITH_UNIT = /^(-)?(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)$/;
const TIMESPAN = /^(-)?(?:(\d+)[.:])?(\d{1,2}):([0-5]\d):([0-5]\d)$/;

/** Milliseconds in `90s`, `15m`, `2h` or `7d`, or in a Data Factory timespan, `[d.]hh:mm:ss`. */
export function parseDuration(text: string): number | undefined {
  const unit = WITH_UNIT.exec(text.trim());
  if (unit) return (unit[1] ? -1 : 1) * Math.round(Number(unit[2]) * (UNIT_MS[unit[3] ?? ''] ?? 1));
  const span = TIMESPAN.exec(text.trim());
  // .NET reads 24:00:00 as 24 days. Either reading would surprise someone, so hours above 23 are refused.
  if (!span || Number(span[3]) > 23) return undefined;
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = [2, 3, 4, 5].map((group) => Number(span[group] ?? 0));
  return (span[1] ? -1 : 1) * (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

export const Duration = z
  .string()
  .refine(
    (text) => parseDuration(text) !== undefined,
    'must be a duration such as 90s, 15m, 2h or 7d, or [d.]hh:mm:ss with at most 23 hours (a day is 1.00:00:00)',
  );

/** Milliseconds in a value that `Duration` has accepted, or 0 for none. */
export function durationMs(text: string | undefined): number {
  return text === undefined ? 0 : (parseDuration(text) ?? 0);
}
