import { permanentError } from './failure';

/** Refuses what a later release stored, since reading it by today's rules could lose data. */
export function requireFormat(found: unknown, known: number, what: string): void {
  if (found === undefined || Number(found) <= known) return;
  throw permanentError(
    'FORMAT_TOO_NEW',
    `${what} has format version ${JSON.stringify(found)}, and this release reads up to ${known}. Upgrade Penstock.`,
  );
}
