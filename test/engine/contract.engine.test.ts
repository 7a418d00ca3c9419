import { durableContract } from '../local/durable-contract';
import { describeWithEngine, startRealHost } from './real-host';

describeWithEngine("the Durable contract, on Microsoft's engine", () => {
  let host;
  beforeAll(async () => void (host = await startRealHost({ entryPoint: require.resolve('../local/toy-app') })));

  durableContract(() => host);
});
