import { createHash } from 'node:crypto';

/** The first `digits` of a SHA-256, in hexadecimal. Stored names and keys are made of it, so it may never change. */
export const sha256 = (data: string | Uint8Array, digits = 64): string =>
  createHash('sha256').update(data).digest('hex').slice(0, digits);
