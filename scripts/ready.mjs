// Installs and builds when needed, so that `npm test` and `npm run demo` each work alone in a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const SOURCES = ['src', 'functions', 'orchestrators', 'console'];

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

if (!existsSync('node_modules/typescript')) run('npm ci --include=dev');

const builtAt = changedAt('dist/.built');
const isStale = SOURCES.filter((folder) => existsSync(folder)).some((folder) =>
  readdirSync(folder, { recursive: true }).some((file) => changedAt(join(folder, file)) > builtAt),
);
if (isStale) run('node scripts/build.mjs --no-types');
