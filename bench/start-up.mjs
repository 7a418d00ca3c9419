// How long the command line takes to start, against Node alone.
import { fileURLToPath } from 'node:url';
import { median, timed } from './support/measure.mjs';

export async function run() {
  const bin = fileURLToPath(new URL('../bin/penstock.js', import.meta.url));
  const [bare, help] = [[], []];
  for (let round = 0; round < 21; round++) {
    bare.push((await timed(process.execPath, ['-e', '0'])).seconds);
    help.push((await timed(process.execPath, [bin, '--help'])).seconds);
  }
  const [ours, reference] = [median(help), median(bare)];
  return [
    {
      work: '`penstock --help`',
      measure: 'seconds, against bare `node`',
      ours,
      reference,
      ratio: ours / reference,
      target: 'under 3',
    },
  ];
}
