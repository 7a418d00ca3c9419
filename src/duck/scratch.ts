import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isProcessAlive } from '../model/process';

const FOLDER_NAME = /^penstock-scratch-(\d+)-/;

let root: string | undefined;

/** This process's scratch folder: the only place that DuckDB may read or write. */
export function scratchRoot(): string {
  if (root !== undefined) return root;
  const created = realpathSync(mkdtempSync(join(tmpdir(), `penstock-scratch-${process.pid}-`)));
  process.once('exit', () => {
    rmSync(created, { recursive: true, force: true });
  });
  removeAbandoned();
  root = created;
  return root;
}

/** A killed process leaves its folder behind, and an instance has too little disk to keep it. */
function removeAbandoned(): void {
  for (const name of readdirSync(tmpdir())) {
    const pid = FOLDER_NAME.exec(name)?.[1];
    if (pid === undefined || isProcessAlive(Number(pid))) continue;
    // Another user's folder cannot be removed, and need not be.
    rm(join(tmpdir(), name), { recursive: true, force: true }).catch(() => undefined);
  }
}
