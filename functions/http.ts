import { app } from '@azure/functions';
import { engineInput, invoke } from './invocation';

// One function serves every route, so that there is one key and one place where access is decided.
app.http('api', {
  route: 'api/{*path}',
  methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
  authLevel: process.env.PENSTOCK_AUTH === 'appservice' ? 'anonymous' : 'function',
  extraInputs: [engineInput],
  handler: (request, context) =>
    invoke(context, async (penstock) => (await import('../src/api/serve')).serve(penstock, request)),
});

// The host tries routes in the order of their functions' names, so this one, which takes any path, must sort last.
app.http('web', {
  route: '{*path}',
  methods: ['GET'],
  authLevel: 'anonymous',
  handler: async (request) => (await import('../src/api/console-files')).serveConsole(request.url),
});
