// One instance of a Function App: the compiled app in this process, and Microsoft's engine in a child process.
// Arguments: the entry point, the engine's assembly, then overrides of host.json.
const { spawn } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const { createInterface } = require('node:readline');
const { httpFunctions } = require('../../dist/src/local/http-functions');
const { stateOfFailure } = require('../../dist/src/local/protocol');
const { serve } = require('../../dist/src/local/serve');
const { invokeFunction, loadFunctions, resultJson } = require('../../dist/src/local/worker');
const hostJson = require('../../host.json');

const [entryPoint, assembly, ...overrides] = process.argv.slice(2);
const functions = loadFunctions(() => require(entryPoint));
const log = (level, message) => process.send({ log: { level, message } });
let clientBinding;

const invoke = async (target, trigger) =>
  invokeFunction(target, { id: randomUUID(), trigger, client: await clientBinding, log });

async function answerEngine(request) {
  if (request.method === 'GET') return Response.json(functions.map(({ name, type }) => ({ name, type })));
  const target = functions.find(({ name }) => request.url.endsWith(`/functions/${name}`));
  const input = await request.text();
  if (target.type === 'activityTrigger') process.send({ activity: target.name });
  try {
    const result = resultJson(await invoke(target, { string: input }));
    if (target.type === 'orchestrationTrigger') record(target.name, input, JSON.parse(result));
    return new Response(result);
  } catch (error) {
    if (target.type === 'orchestrationTrigger') record(target.name, input, stateOfFailure(error.message));
    return new Response(error.message, { status: 500 });
  }
}

function record(name, input, state) {
  if (state.isDone || state.error) process.send({ execution: { name, request: JSON.parse(input), state } });
}

async function start() {
  const worker = await serve(0, answerEngine);
  const engine = spawn('dotnet', [assembly, worker.url, require.resolve('../../host.json'), ...overrides], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  engine.on('exit', () => process.exit(1));
  clientBinding = new Promise((resolve) =>
    createInterface(engine.stdout).on('line', (line) => line.startsWith('{') && resolve(line)),
  );
  await clientBinding;
  const app = await serve(0, httpFunctions(functions, hostJson.extensions.http.routePrefix, invoke));
  process.send({ ready: { appUrl: app.url, workerUrl: worker.url } });
}

process.on('disconnect', () => process.exit());
start();
