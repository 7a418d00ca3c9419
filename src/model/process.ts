import { hostname } from 'node:os';
import { codeOf } from './failure';

/** Names a process, so that others on its machine can tell at once when it has died. */
export interface ProcessId {
  machine: string;
  pid: number;
}

export const thisProcess: ProcessId = { machine: hostname(), pid: process.pid };

export function isProcessAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** False for a process on another machine, whose death only a lapsed heartbeat shows. */
export function isKnownDead({ machine, pid }: ProcessId): boolean {
  return machine === thisProcess.machine && !isProcessAlive(pid);
}
