import { durableContract } from '../local/durable-contract';
import { describeWithEngine, startRealHost } from './real-host';

describeWithEngine("the Durable contract, on Microsoft's engine", () => {
  let host;
  beforeAll(async () => void (host = await startRealHost({ entryPoint: require.resolve('../local/toy-app') })));

  const { client, run, start } = durableContract(() => host);

  it('leaves a run of a newer version for the hosts that have its code', async () => {
    const newer = await start('echoes', [1], { version: '999' });
    await run('sleeps', { ms: 1900 });
    expect((await client('getStatus', newer)).runtimeStatus).toBe('Pending');
  });
});
