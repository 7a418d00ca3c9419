import { spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configError } from '../../model/failure';
import type { FetchPackage } from './dependency-tree';

/** On another platform than Azure's, npm left out the Linux binaries. This installs one into a scratch folder. */
export function fetchWithNpm(scratch: string): FetchPackage {
  return (name, version) => {
    const folder = mkdtempSync(join(scratch, 'npm-'));
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: { [name]: version } }));
    // --force lets npm install for a foreign platform. The shell is for Windows, where npm is a batch file.
    const npm = spawnSync('npm install --force --ignore-scripts --no-audit --no-fund --loglevel=error', {
      cwd: folder,
      shell: true,
      encoding: 'utf8',
    });
    if (npm.status === 0) return join(folder, 'node_modules', name);
    throw configError(
      'PACKAGE_MISSING',
      `Azure needs ${name}@${version}, and npm could not get it: ${npm.stderr.trim()}`,
    );
  };
}
