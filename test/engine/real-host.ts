import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder, testStorage, uniqueName } from '../support/temp';
import { describeWith, findProgram } from '../support/tools';

const PROJECT = join(__dirname, 'host');
const ASSEMBLY = join(PROJECT, 'bin', 'EngineHost.dll');
const APP = join(__dirname, '..', '..', 'dist', 'functions', 'index.js');
const QUIET_DOTNET = { DOTNET_CLI_TELEMETRY_OPTOUT: '1', DOTNET_NOLOGO: '1', DOTNET_EnableDiagnostics: '0' };

/** Shorter waits than in Azure; a minute is the least that the engine allows. Everything else comes from our host.json. */
const TEST_PACE = {
  useAppLease: false,
  'storageProvider:partitionCount': 2,
  'storageProvider:maxQueuePollingInterval': '00:00:00.200',
  'storageProvider:controlQueueVisibilityTimeout': '00:01:00',
  'storageProvider:workItemQueueVisibilityTimeout': '00:01:00',
};

export const describeWithEngine = describeWith('The .NET SDK', findProgram('dotnet'));

const processes = [];
let queueEndpoint;
afterAll(() => Promise.all(processes.map(kill)));

function build() {
  const builtAt = existsSync(ASSEMBLY) ? statSync(ASSEMBLY).mtimeMs : 0;
  const sources = readdirSync(PROJECT).filter((name) => /\.cs(proj)?$/.test(name));
  if (sources.every((name) => statSync(join(PROJECT, name)).mtimeMs < builtAt)) return;
  const options = ['--no-incremental', '--disable-build-servers', '-v', 'quiet', '-o', join(PROJECT, 'bin')];
  execFileSync('dotnet', ['build', PROJECT, ...options], {
    env: { ...process.env, ...QUIET_DOTNET },
    stdio: [0, 2, 2],
  });
}

/** Starts a script in a process group of its own, and resolves to its `ready` message. */
function launch(script, args, { cwd, env, onMessage }) {
  const child = spawn(process.execPath, [join(__dirname, script), ...args], {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  processes.push(child);
  let errors = '';
  child.stderr.on('data', (text) => (process.env.PENSTOCK_ENGINE_LOG ? process.stderr.write(text) : (errors += text)));
  return new Promise((resolve, reject) => {
    child.on('message', (message) => (message.ready ? resolve({ child, ready: message.ready }) : onMessage(message)));
    child.on('exit', () => reject(new Error(`${script} ended before it was ready:\n${errors}`)));
  });
}

async function kill(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid, 'SIGKILL');
  await once(child, 'exit');
}

/** Starts one instance of an app on Microsoft's engine. Instances with the same `hub` share their work. */
export async function startRealHost({ entryPoint = APP, hub = uniqueName(), settings = {}, durableTask = {} } = {}) {
  build();
  queueEndpoint ??= launch('queue-process.js', [], { cwd: tempFolder() }).then(({ ready }) => ready);
  const overrides = Object.entries({ hubName: hub, ...TEST_PACE, ...durableTask }).map(
    ([key, value]) => `extensions:durableTask:${key}=${value}`,
  );
  const seen = { log: [], activity: [], execution: [] };
  const { child, ready } = await launch(
    'worker-process.js',
    [entryPoint, ASSEMBLY, `engineLogLevel=${process.env.PENSTOCK_ENGINE_LOG ?? 'Warning'}`, ...overrides],
    {
      cwd: tempFolder(),
      env: {
        ...QUIET_DOTNET,
        // With either of these, the extension believes that it runs in Azure.
        CONTAINER_NAME: undefined,
        WEBSITE_INSTANCE_ID: undefined,
        FUNCTIONS_WORKER_RUNTIME: 'node',
        AzureWebJobsStorage: testStorage() + (await queueEndpoint),
        NO_PROXY: '127.0.0.1',
        no_proxy: '127.0.0.1',
        ...settings,
      },
      onMessage: (message) => Object.entries(message).forEach(([kind, value]) => seen[kind].push(value)),
    },
  );
  return {
    logs: seen.log,
    /** The names of the activities that this instance has begun. */
    activities: seen.activity,
    /** The histories that ended here, as the engine sent them. */
    executions: seen.execution,
    async fetch(request) {
      const { pathname, search } = new URL(request.url);
      const body = request.body && (await request.text());
      return fetch(ready.appUrl + pathname + search, { method: request.method, headers: request.headers, body });
    },
    async fireTimer(name) {
      const response = await fetch(`${ready.workerUrl}/functions/${name}`, {
        method: 'POST',
        body: '{"IsPastDue":false}',
      });
      if (!response.ok) throw new Error(await response.text());
    },
    /** Ends the engine and the worker at once, as when a machine is lost. */
    kill: () => kill(child),
  };
}
