import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { request } from 'node:http';
import { startLocalHost } from '../../src/local/host';
import { durableContract } from './durable-contract';

const load = () => jest.requireActual('./toy-app');
const hosts = [];
let host;

async function start(options = {}) {
  hosts.push(await startLocalHost({ load, ...options }));
  return hosts.at(-1);
}

const startNew = (on, name, input) =>
  on.fetch(
    new Request('http://127.0.0.1/client/startNew', { method: 'POST', body: JSON.stringify([name, { input }]) }),
  );

beforeAll(async () => void (host = await start()));
afterAll(() => Promise.all(hosts.map((each) => each.stop())));

describe('the Durable contract', () => void durableContract(() => host));

describe('the host', () => {
  it('counts and records histories, which continueAsNew keeps short', async () => {
    const recorded = [];
    const own = await start({ record: (execution) => recorded.push(execution) });
    await startNew(own, 'countdown', { left: 20, sum: 0 });
    await own.idle();
    expect(own.stats()).toEqual({ largestHistory: 6, executions: 21 });
    expect(recorded.at(-1)).toMatchObject({ name: 'countdown', state: { output: { sum: 210 } } });
  });

  it('fires timers by their schedule, inside its own wrapper', async () => {
    const scope = new AsyncLocalStorage();
    const logged = await new Promise((resolve) => {
      const log = (level, message) => resolve([scope.getStore(), level, message]);
      start({ around: (invoke) => scope.run('mine', invoke), log }).then((own) => own.startTimers());
    });
    expect(logged).toEqual(['mine', 'information', 'ticked']);
  });

  it('abandons waiting orchestrations when it stops', async () => {
    const own = await start();
    await startNew(own, 'parent', [{ name: 'sleeps', input: { ms: 600_000 } }]);
    await own.stop();
    await expect(own.idle()).resolves.toBeUndefined();
  });

  it('lists the functions with their triggers', () => {
    expect(host.functions.find(({ name }) => name === 'thing')).toMatchObject({
      type: 'httpTrigger',
      authLevel: 'function',
    });
  });
});

describe('HTTP', () => {
  let url;
  beforeAll(async () => void (url = await host.listen(0)));

  async function statusOf(headers, body = '') {
    const [response] = await once(request(`${url}/things/1`, { method: 'POST', headers }).end(body), 'response');
    return response.resume().statusCode;
  }

  it.each([
    ['/things/newest', 'newest', {}],
    ['/Things/a%20b/', 'thing', { id: 'a b' }],
    ['/things/a%2Fb', 'thing', { id: 'a%2Fb' }],
    ['/things/100%', 'thing', { id: '100%' }],
    ['/things/1/more', 'anything', { path: 'things/1/more' }],
    ['/', 'anything', {}],
  ])('routes %s to the most specific function', async (path, functionName, params) => {
    expect(await (await fetch(`${url}${path}?q=1`)).json()).toEqual({ functionName, params, q: '1', bytes: 0 });
  });

  it('answers 404 for an unknown route, and a bare 500 for a function that throws', async () => {
    expect((await fetch(`${url}/things/1`, { method: 'DELETE' })).status).toBe(404);
    const broken = await fetch(`${url}/broken`);
    expect([broken.status, await broken.text()]).toEqual([500, '']);
  });

  it('refuses foreign host names and origins', async () => {
    expect(await statusOf({ origin: url })).toBe(200);
    expect(await statusOf({ host: 'localhost:8080' })).toBe(200);
    expect(await statusOf({ host: 'localhost.example' })).toBe(403);
    expect(await statusOf({ origin: 'http://other.example' })).toBe(403);
    expect(await statusOf({ origin: 'null' })).toBe(403);
  });

  it('refuses a body over 8 MB, whether or not its length is declared', async () => {
    const limit = 8 * 1024 * 1024;
    expect(await statusOf({}, Buffer.alloc(limit))).toBe(200);
    expect(await statusOf({}, Buffer.alloc(limit + 1))).toBe(413);
    expect(await statusOf({ 'transfer-encoding': 'chunked' }, Buffer.alloc(limit + 1))).toBe(413);
  });

  it('says that a port is in use', async () => {
    const port = Number(new URL(url).port);
    await expect(host.listen(port)).rejects.toMatchObject({
      kind: 'config',
      message: expect.stringContaining(`${port} is in use`),
    });
  });
});
