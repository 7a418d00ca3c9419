import { durationMs } from '../../model/duration';
import { type PenstockError, permanentError } from '../../model/failure';
import type { ObjectSpec } from '../../model/object';
import type { SlicesSpec } from '../../model/slices';
import { plural } from '../../model/text';
import type { SliceTicket } from '../plan';

const MB = 2 ** 20;

/** How often a slice is tried in one run, whatever the failure, and how long apart. Undefined leaves it to `retry`. */
export function roundOf(
  { slices, external }: ObjectSpec,
  ticket?: SliceTicket,
): { attempts: number; waitMs: number } | undefined {
  if (external)
    return { attempts: external.maximumRetry, waitMs: ticket?.isPast ? 0 : durationMs(external.retryInterval) };
  if (slices?.retry === undefined) return undefined;
  return { attempts: Math.max(1, slices.retry), waitMs: durationMs(slices.retryInterval) };
}

/** Why a slice that has loaded, or been found, is not to be Ready. What is not known is not checked. */
export function shortfallOf(
  slices: SlicesSpec | undefined,
  { rows = Infinity, bytes = Infinity }: { rows?: number; bytes?: number },
): PenstockError | undefined {
  const { minimumRows = 0, minimumSizeMB = 0 } = slices?.validation ?? {};
  const short = (has: string, key: string, least: number) =>
    permanentError('VALIDATION_FAILED', `The slice has ${has}, and slices.validation.${key} is ${least}.`);
  if (rows < minimumRows) return short(plural(rows, 'row'), 'minimumRows', minimumRows);
  return bytes < minimumSizeMB * MB ? short(`${bytes} bytes`, 'minimumSizeMB', minimumSizeMB) : undefined;
}
