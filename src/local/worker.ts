import Module from 'node:module';
import * as core from './functions-core';

export type LogLevel = 'trace' | 'debug' | 'information' | 'warning' | 'error';
export type Log = (level: LogLevel, message: string) => void;

/** A registered function, with the settings of its trigger. */
export type AppFunction = core.Registration & Omit<core.Binding, 'direction'> & { name: string };

export interface Invocation {
  id: string;
  trigger: core.TypedData;
  /** The JSON that a durable client binding receives. */
  client: string;
  log: Log;
}

const loaded = new WeakMap<() => void, AppFunction[]>();

/** Loads an entry point as the Functions worker would. A module runs only once, so its functions are remembered. */
export function loadFunctions(load: () => void): AppFunction[] {
  let functions = loaded.get(load);
  if (!functions) {
    withFunctionsCore(load);
    functions = core.takeRegistrations().map(describe);
    if (functions.length === 0) throw new Error('The entry point registered no functions. Was it loaded before?');
    loaded.set(load, functions);
  }
  return functions;
}

function withFunctionsCore(load: () => void): void {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is called with its receiver below
  const original = Module.prototype.require;
  Module.prototype.require = function (this: Module, id: string): unknown {
    return id === '@azure/functions-core' ? core : original.call(this, id);
  };
  try {
    load();
  } finally {
    Module.prototype.require = original;
  }
}

function describe(registration: core.Registration): AppFunction {
  const { name, bindings } = registration.metadata;
  const trigger = Object.values(bindings).find(isTrigger);
  if (!trigger) throw new Error(`The function ${name} has no trigger.`);
  return { ...trigger, ...registration, name };
}

const isTrigger = (binding: core.Binding) => binding.type.endsWith('Trigger');

/** Runs a function through the `@azure/functions` library, which converts its input and its result. */
export async function invokeFunction(
  { metadata, handler }: AppFunction,
  { id, trigger, client, log }: Invocation,
): Promise<core.TypedData> {
  const inputData = Object.entries(metadata.bindings)
    .filter(([, binding]) => binding.direction === 'in')
    .map(([name, binding]) => ({ name, data: isTrigger(binding) ? trigger : { string: client } }));
  const model = core.getProgrammingModel().getInvocationModel({
    invocationId: id,
    metadata,
    request: { inputData },
    log: (level: LogLevel, _category: string, message: string) => log(level, message),
  });
  const { context, inputs } = await model.getArguments();
  const result = await model.invokeFunction(context, inputs, handler);
  return (await model.getResponse(context, result)).returnValue ?? {};
}

/** A function's result as JSON text. */
export function resultJson(result: core.TypedData): string {
  return result.json ?? JSON.stringify(result.string ?? result.int ?? result.double ?? null);
}
