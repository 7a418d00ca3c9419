import type { TypedData } from './functions-core';
import { createRouter } from './routes';
import { refusal, type Handler } from './serve';
import type { AppFunction } from './worker';

/** Answers requests with an app's HTTP functions. Keys are not checked, as under `func start`. */
export function httpFunctions(
  functions: AppFunction[],
  routePrefix: string,
  invoke: (target: AppFunction, trigger: TypedData) => Promise<TypedData>,
): Handler {
  const find = createRouter(
    functions
      .filter(({ type }) => type === 'httpTrigger')
      .map((target) => ({
        template: `${routePrefix}/${target.route ?? target.name}`,
        methods: target.methods ?? [],
        target,
      })),
  );
  return async (request) => {
    const { method, url } = request;
    const { pathname } = new URL(url);
    const route = find(method, pathname);
    if (!route) return refusal(404, 'ROUTE_NOT_FOUND', `Nothing answers ${method} ${pathname}.`);
    const headers = Object.fromEntries(request.headers);
    const body = { bytes: new Uint8Array(await request.arrayBuffer()) };
    return invoke(route.target, { http: { method, url, headers, body, params: route.params } }).then(
      toResponse,
      () => new Response(null, { status: 500 }),
    );
  };
}

function toResponse({ http }: TypedData): Response {
  const bytes = http?.body?.bytes;
  return new Response(bytes?.length ? bytes : null, {
    status: Number(http?.statusCode ?? 204),
    headers: http?.headers,
  });
}
