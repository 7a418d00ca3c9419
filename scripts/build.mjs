// Compiles the source into dist/. Types are checked by `npm run typecheck`.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
execFileSync(process.execPath, [tsc, '--noCheck', '--tsBuildInfoFile', 'dist/.build.json'], { stdio: 'inherit' });
writeFileSync('dist/.built', '');
