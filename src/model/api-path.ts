/**
 * Azure decodes a path before the app sees it, so that an escaped `/` divides a segment, and URLs lose `.` and `..`.
 * The query string arrives as it was sent. So a path can hold `ANY_NAME`, and give the name in `NAME_PARAMETER`.
 */
export const ANY_NAME = '-';
export const NAME_PARAMETER = 'name';

const PLAIN = /^[\w-](?:[\w.-]*[\w-])?$/;

/** The path below /api/ for these segments, and the query that goes with it. A route has at most one name. */
export function apiPath(segments: readonly string[]): { path: string; query: Record<string, string> } {
  const name = segments.find((segment) => !PLAIN.test(segment));
  return {
    path: segments.map((segment) => (PLAIN.test(segment) ? segment : ANY_NAME)).join('/'),
    query: name === undefined ? {} : { [NAME_PARAMETER]: name },
  };
}
