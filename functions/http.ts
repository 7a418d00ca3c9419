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
