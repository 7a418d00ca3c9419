import { basename, dirname, resolve } from 'node:path';

const sourceRoot = resolve(__dirname, '..', '..');

/** The folder of Penstock's package.json and host.json, whether this runs compiled or from source. */
export const packageRoot =
  __filename.endsWith('.js') && basename(sourceRoot) === 'dist' ? dirname(sourceRoot) : sourceRoot;
