import { randomUUID } from 'node:crypto';
import type { Engine, InstanceStatus } from './engine';
import { exemptLoopbackFromProxies } from './proxy';
import { createRouter } from './routes';
import { serve } from './serve';

interface Call {
  params: Record<string, string>;
  query: URLSearchParams;
  body: string;
}

const empty = (status: number) => new Response(null, { status });

/** Serves the management API that `df.getClient` calls, under a path that only this process knows. */
export async function serveClientEndpoint(engine: Engine) {
  const secret = randomUUID();
  const route = (method: string, path: string, target: (call: Call) => Response) => ({
    template: `${secret}/${path}`,
    methods: [method],
    target,
  });
  const onInstance = (act: (instance: InstanceStatus, call: Call) => Response) => (call: Call) => {
    const instance = engine.instances.get(call.params.id ?? '');
    return instance ? act(instance, call) : empty(404);
  };
  const find = createRouter([
    route('POST', 'orchestrators/{name}/{id?}', (call) => start(engine, call)),
    route('GET', 'instances', ({ query }) => Response.json(select(engine, query))),
    route('DELETE', 'instances', ({ query }) => purge(engine, select(engine, query))),
    route('GET', 'instances/{id}', onInstance(report)),
    route(
      'DELETE',
      'instances/{id}',
      onInstance((instance) => purge(engine, [instance])),
    ),
    route(
      'POST',
      'instances/{id}/terminate',
      onInstance((instance, call) => terminate(engine, instance, call)),
    ),
  ]);
  const server = await serve(0, async (request) => {
    const { pathname, searchParams: query } = new URL(request.url);
    const found = find(request.method, pathname);
    return found ? found.target({ params: found.params, query, body: await request.text() }) : empty(501);
  });
  exemptLoopbackFromProxies();
  const binding = {
    taskHubName: 'local',
    creationUrls: {},
    managementUrls: {},
    rpcBaseUrl: `${server.url}/${secret}/`,
  };
  return { ...server, binding: JSON.stringify(binding) };
}

function start(engine: Engine, { params, query, body }: Call): Response {
  const { name = '', id = randomUUID() } = params;
  if (engine.instances.get(id)?.runtimeStatus === 'Running') {
    return Response.json(`An instance with ID '${id}' already exists.`, { status: 409 });
  }
  const input: unknown = body === '' ? null : JSON.parse(body);
  void engine.start({ functionName: name, instanceId: id, input, version: query.get('version') ?? undefined });
  return Response.json({ id }, { status: 202 });
}

function report(instance: InstanceStatus): Response {
  return Response.json(instance, { status: instance.runtimeStatus === 'Running' ? 202 : 200 });
}

function terminate(engine: Engine, instance: InstanceStatus, { query }: Call): Response {
  if (instance.runtimeStatus !== 'Running') return empty(410);
  engine.terminate(instance, query.get('reason') ?? '');
  return empty(202);
}

function select(engine: Engine, query: URLSearchParams): InstanceStatus[] {
  const statuses = query.get('runtimeStatus')?.split(',');
  return [...engine.instances.values()].filter(
    ({ createdTime, runtimeStatus }) =>
      createdTime >= (query.get('createdTimeFrom') ?? createdTime) &&
      createdTime <= (query.get('createdTimeTo') ?? createdTime) &&
      (statuses?.includes(runtimeStatus) ?? true),
  );
}

function purge(engine: Engine, instances: InstanceStatus[]): Response {
  for (const { instanceId } of instances) engine.instances.delete(instanceId);
  return instances.length === 0 ? empty(404) : Response.json({ instancesDeleted: instances.length });
}
