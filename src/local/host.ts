import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cron } from 'croner';
import { messageOf } from '../model/failure';
import { serveClientEndpoint } from './client-endpoint';
import { Engine, type RecordedExecution } from './engine';
import type { TypedData } from './functions-core';
import { httpFunctions } from './http-functions';
import { packageRoot } from './package-root';
import { serve, type LoopbackServer } from './serve';
import { invokeFunction, loadFunctions, type AppFunction, type Log } from './worker';

export interface LocalHostOptions {
  /** Wraps every invocation of a function. */
  around?: <T>(invoke: () => Promise<T>, invocationId: string) => Promise<T>;
  log?: Log;
  /** Loads another entry point than the app's. */
  load?: () => void;
  /** Receives each orchestration history when it ends. */
  record?: (execution: RecordedExecution) => void;
}

export interface LocalHost {
  readonly functions: readonly AppFunction[];
  /** Calls an HTTP function without a socket. */
  fetch(request: Request): Promise<Response>;
  /** Serves the HTTP functions on 127.0.0.1, and resolves to their address. */
  listen(port: number): Promise<string>;
  fireTimer(name: string): Promise<void>;
  /** Fires each timer function by its schedule, in UTC. */
  startTimers(): void;
  /** Resolves when no orchestration or activity is running. */
  idle(): Promise<void>;
  /** The most events in one history, and the number of histories: `continueAsNew` begins a new one. */
  stats(): { largestHistory: number; executions: number };
  /** Starts nothing more. Activities that are running carry on, and `idle` waits for them. */
  stop(): Promise<void>;
}

interface HostJson {
  extensions: { http: { routePrefix: string }; durableTask: { defaultVersion: string } };
}

const TICK = { json: JSON.stringify({ Schedule: { AdjustForDST: false }, ScheduleStatus: null, IsPastDue: false }) };

// eslint-disable-next-line @typescript-eslint/no-require-imports -- it must load while the worker listens for functions
const loadApp = () => void require('../../functions/index');

/** Runs the Function App in this process, in place of the Functions host and its Durable extension. */
export async function startLocalHost(options: LocalHostOptions = {}): Promise<LocalHost> {
  const { around = (invoke) => invoke(), log = () => {}, load = loadApp, record } = options;
  const { extensions } = JSON.parse(readFileSync(join(packageRoot, 'host.json'), 'utf8')) as HostJson;
  const functions = loadFunctions(load);
  const ofType = (type: string) => functions.filter((candidate) => candidate.type === type);

  async function invoke(target: AppFunction, trigger: TypedData): Promise<TypedData> {
    try {
      const id = randomUUID();
      return await around(() => invokeFunction(target, { id, trigger, client: endpoint.binding, log }), id);
    } catch (error) {
      // The engine reports an orchestrator's failure, without the state that the SDK packs into this message.
      if (target.type !== 'orchestrationTrigger') log('error', `Function '${target.name}' failed: ${messageOf(error)}`);
      throw error;
    }
  }

  async function invokeByName(type: string, name: string, trigger: TypedData): Promise<TypedData> {
    const target = ofType(type).find((candidate) => candidate.name === name);
    if (!target) throw new Error(`The app has no ${type} function named ${name}.`);
    return invoke(target, trigger);
  }

  const engine = new Engine({
    invoke: invokeByName,
    defaultVersion: extensions.durableTask.defaultVersion,
    log,
    record,
  });
  const endpoint = await serveClientEndpoint(engine);
  const fetch = httpFunctions(functions, extensions.http.routePrefix, invoke);
  const fireTimer = async (name: string) => void (await invokeByName('timerTrigger', name, TICK));
  const servers: LoopbackServer[] = [endpoint];
  const timers: Cron[] = [];

  return {
    functions,
    fetch,
    fireTimer,
    async listen(port) {
      const server = await serve(port, fetch);
      servers.push(server);
      return server.url;
    },
    startTimers() {
      for (const { name, schedule = '' } of ofType('timerTrigger')) {
        timers.push(new Cron(schedule, { timezone: 'UTC', protect: true, catch: true }, () => fireTimer(name)));
      }
    },
    idle: () => engine.idle(),
    stats: () => ({ ...engine.stats }),
    async stop() {
      engine.stop();
      for (const timer of timers.splice(0)) timer.stop();
      await Promise.all(servers.splice(0).map((server) => server.close()));
    },
  };
}
