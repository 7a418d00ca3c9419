// Histories that Microsoft's engine wrote. If one no longer replays, a deployment would break the runs in flight:
// put the change under a new name in orchestrators/contract.ts, and record that with PENSTOCK_RECORD=1 npm run test:engine.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { invokeFunction, loadFunctions, resultJson } from '../../src/local/worker';

const FOLDER = join(__dirname, 'histories');
const recordedNames = readdirSync(FOLDER).map((file) => file.replace(/\.jsonl$/, ''));
const orchestrators = loadFunctions(() => jest.requireActual('../../functions/orchestrations'));

it('has histories for every orchestrator', () => {
  expect(orchestrators.map(({ name }) => name).sort()).toEqual(recordedNames.sort());
});

it.each(recordedNames)('replays the recorded histories of %s to the same decisions', async (name) => {
  const orchestrator = orchestrators.find((candidate) => candidate.name === name);
  for (const line of readFileSync(join(FOLDER, `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')) {
    const { request, state } = JSON.parse(line);
    const result = await invokeFunction(orchestrator, {
      id: 'replay',
      trigger: { string: JSON.stringify(request) },
      client: '',
      log() {},
    });
    expect(JSON.parse(resultJson(result))).toEqual(state);
  }
});
