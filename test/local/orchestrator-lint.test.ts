import { execFileSync } from 'node:child_process';

const BANNED = {
  'a file': "import { readFileSync } from 'node:fs'; readFileSync('x');",
  'app code': "import { work } from '../src/app/app'; work();",
  'app code by a detour': "import { work } from './../src/app/app'; work();",
  'a dynamic import': "import('./top');",
  'the network': "fetch('x');",
  'the environment': 'process.env.X;',
  'the clock': 'new Date();',
  'the clock as a number': 'Date.now();',
  'the clock as text': 'Date();',
  'a timeout': 'setTimeout(() => 1, 1);',
  randomness: 'Math.random();',
  'a random id': 'crypto.randomUUID();',
  'an async function': 'export async function wait() {}',
  'Task.any': 'export function* race(context) { yield context.df.Task.any([]); }',
  'Task.any, taken apart': 'export function* race(context) { const { any } = context.df.Task; yield any([]); }',
};
const ALLOWED = `import type { Run } from '../src/model/run'; import { step } from './steps';
  export function* all({ df }, run: Run) { yield df.Task.all([step(run), df.createTimer(new Date(df.currentUtcDateTime))]); }`;

// ESLint loads its configuration as a module, which Jest cannot. Rules that need types are off, for speed.
const LINT = `
  import { ESLint } from 'eslint';
  import tseslint from 'typescript-eslint';
  const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });
  const found = [];
  for (const code of JSON.parse(process.argv[1])) {
    const [{ messages }] = await eslint.lintText(code, { filePath: 'orchestrators/sample.ts' });
    found.push(messages.filter((message) => message.fatal || message.ruleId.includes('no-restricted')).map((message) => message.ruleId));
  }
  console.log(JSON.stringify(found));`;

it('bans I/O, the clock, randomness and Task.any in orchestrators', () => {
  const samples = JSON.stringify([ALLOWED, ...Object.values(BANNED)]);
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', LINT, samples], { encoding: 'utf8' });
  const [allowed, ...banned] = JSON.parse(output);
  expect(allowed).toEqual([]);
  expect(Object.keys(BANNED).filter((_, at) => !banned[at].some(Boolean))).toEqual([]);
});
