// How long a new process takes to load the Function App's entry point, which every cold start pays.
import { fileURLToPath } from 'node:url';
import { median, timed } from './support/measure.mjs';

const dist = fileURLToPath(new URL('../dist', import.meta.url));
const LOAD = `const dist = process.argv[1];
  require(dist + '/src/local/worker').loadFunctions(() => require(dist + '/functions'));`;

export async function run() {
  const seconds = [];
  for (let round = 0; round < 5; round++) seconds.push((await timed(process.execPath, ['-e', LOAD, dist])).seconds);
  return [
    { work: "Loading the Function App's entry point", measure: 'seconds', ours: median(seconds), target: 'under 2' },
  ];
}
