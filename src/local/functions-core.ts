// Stands in for `@azure/functions-core`, the module through which the Functions worker learns an app's functions.

export interface Binding {
  type: string;
  direction: 'in' | 'out';
  route?: string;
  methods?: string[];
  authLevel?: string;
  schedule?: string;
}

export interface Registration {
  metadata: { name: string; bindings: Record<string, Binding> };
  handler: unknown;
}

/** A value as the worker and the host exchange it. */
export interface TypedData {
  string?: string;
  json?: string;
  int?: number;
  double?: number;
  bytes?: Uint8Array;
  http?: {
    method?: string;
    url?: string;
    params?: Record<string, string>;
    statusCode?: string;
    headers: Record<string, string>;
    body?: TypedData;
  };
}

interface ProgrammingModel {
  getInvocationModel(invocation: object): {
    getArguments(): Promise<{ context: unknown; inputs: unknown[] }>;
    invokeFunction(context: unknown, inputs: unknown[], handler: unknown): Promise<unknown>;
    getResponse(context: unknown, result: unknown): Promise<{ returnValue?: TypedData | null }>;
  };
}

const registrations: Registration[] = [];
let programmingModel: ProgrammingModel | undefined;

export function registerFunction(metadata: Registration['metadata'], handler: unknown): void {
  registrations.push({ metadata, handler });
}

export function setProgrammingModel(model: ProgrammingModel): void {
  programmingModel = model;
}

export function getProgrammingModel(): ProgrammingModel {
  if (!programmingModel) throw new Error('The entry point registered no functions.');
  return programmingModel;
}

export function registerHook(name: string): never {
  throw new Error(`The local host does not run hooks, and the app registers one for ${name}.`);
}

/** The library's notes about itself, which the real worker also keeps out of the app's log. */
export function log(): void {}

/** Hands over what has been registered since the last call. */
export function takeRegistrations(): Registration[] {
  return registrations.splice(0);
}
