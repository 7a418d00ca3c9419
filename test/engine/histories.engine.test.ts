import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ORCHESTRATORS } from '../../orchestrators/contract';
import { startLocalHost } from '../../src/local/host';
import { describeWithEngine, startRealHost } from './real-host';
import { until } from './support';

const SCRIPTED_RUNS = 3;
const KEPT_FIELDS = [
  'EventType',
  'EventId',
  'IsPlayed',
  'Timestamp',
  'Name',
  'Version',
  'TaskScheduledId',
  'TimerId',
  'Result',
  'Reason',
];

/** What each history scheduled, whenever it did so. */
const decisions = (executions) =>
  executions
    .map(({ name, request, state }) => `${name} ${request.instanceId} ${JSON.stringify(state.actions)}`)
    .map((line) => line.replace(/"fireAt":".*?"/g, ''))
    .sort();

/** Keeps the histories of an orchestrator that has none yet. Those of a released one must never be replaced. */
function recordNew(executions) {
  for (const name of Object.values(ORCHESTRATORS)) {
    const file = join(__dirname, 'histories', `${name}.jsonl`);
    if (existsSync(file)) continue;
    const lines = executions
      .filter((execution) => execution.name === name)
      .map(({ request, state }) =>
        JSON.stringify({ request: { ...request, history: request.history.map(brief) }, state }),
      );
    writeFileSync(file, `${lines.join('\n')}\n`);
  }
}

/** An event without what the SDK never reads, and without its .NET stack. */
const brief = (event) => ({
  ...Object.fromEntries(KEPT_FIELDS.filter((field) => field in event).map((field) => [field, event[field]])),
  ...('Details' in event && { Details: '' }),
});

describeWithEngine('the orchestrators', () => {
  it('make the same decisions on both engines', async () => {
    const real = await startRealHost({ entryPoint: require.resolve('./scripted-app') });
    const onLocal = [];
    const local = await startLocalHost({
      load: () => jest.requireActual('./scripted-app'),
      record: (one) => onLocal.push(one),
    });
    await Promise.all([real.fireTimer('start'), local.fireTimer('start')]);
    await local.idle();
    await local.stop();
    await until(() => real.executions.filter(({ name }) => name === ORCHESTRATORS.top).length === SCRIPTED_RUNS);

    expect(decisions(real.executions)).toEqual(decisions(onLocal));
    if (process.env.PENSTOCK_RECORD) recordNew(real.executions);
  });
});
