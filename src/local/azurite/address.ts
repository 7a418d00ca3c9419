// How the embedded storage server and its users find each other.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const ACCOUNT = 'penstock';
export const LOCK_FILE = 'server.lock';
export const ADDRESS_FILE = 'server.json';

/** What a running server leaves in its folder, readable by its owner alone. */
export interface Address {
  id: string;
  pid: number;
  /** A user holds a connection to this port for as long as it needs the server. */
  port: number;
  accountKey: string;
  /** Tells the server's own folder from a copy of it. */
  lockIdentity: string;
}

/** The line that the server sends to each user once it is ready. */
export interface Greeting {
  id: string;
  blob: string;
  table: string;
}

/** What a new server process tells the one that started it. */
export type StartReport = { outcome: 'ready' | 'taken' } | { outcome: 'failed'; reason: string };

export function lockIdentity(folder: string): string {
  const { dev, ino } = statSync(join(folder, LOCK_FILE), { bigint: true });
  return `${dev}:${ino}`;
}

/** Nothing if the file is missing, damaged or copied from elsewhere. The lock, not this file, says who may serve. */
export function readAddress(folder: string): Address | undefined {
  try {
    const address = JSON.parse(readFileSync(join(folder, ADDRESS_FILE), 'utf8')) as Address;
    return address.lockIdentity === lockIdentity(folder) ? address : undefined;
  } catch {
    return undefined;
  }
}
