import { request } from 'node:http';
import Ajv from 'ajv/dist/2020';
import { routes } from '../../src/api/routes';
import { serve } from '../../src/api/serve';
import { SHOP, startProject } from '../support/project';

let project;
let url;
beforeAll(async () => {
  project = await startProject({ ...SHOP, objects: [{ id: 'a', source: { table: 'a' } }] });
  url = await project.host.listen(0);
});

const pathOf = (route) => `/api/${route.path.replace(/\{\w+\}/g, 'a')}`;
const statusOf = (method, path, headers) =>
  new Promise((resolve, reject) => {
    request(url + path, { method, headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end();
  });

it('has no route that is open to a stranger, another origin or another host name', async () => {
  const open = project.host.functions.filter(
    ({ type, authLevel }) => type === 'httpTrigger' && authLevel !== 'function',
  );
  expect(open.map(({ name }) => name)).toEqual(['web']);
  const settings = { PENSTOCK_AUTH: 'appservice', WEBSITE_AUTH_ENABLED: 'True' };
  const signedOut = { ...project.services, isLocal: false, settings };

  expect(routes.length).toBeGreaterThan(30);
  for (const route of routes) {
    const { method } = route;
    const statuses = [
      (await serve(signedOut, new Request(`https://app.example${pathOf(route)}`, { method }))).status,
      await statusOf(method, pathOf(route), { origin: 'https://other.example' }),
      await statusOf(method, pathOf(route), { host: 'other.example' }),
    ];
    expect([route.path, ...statuses]).toEqual([route.path, 401, 403, 403]);
  }
});

it('serves only its own files without a key, under a content security policy', async () => {
  const page = await fetch(url);
  expect(await page.text()).toContain('main.js');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  for (const path of ['/package.json', '/..%2Fpackage.json', '/runs']) expect(await statusOf('GET', path)).toBe(404);
});

it('records who used every route that changes something', () => {
  const unrecorded = routes.filter(({ method, changed }) => method !== 'GET' && !changed).map(({ path }) => path);
  expect(unrecorded.sort()).toEqual(['discover', 'plan', 'query', 'validate', 'verify']);
});

it('describes every route in OpenAPI, with schemas that real replies fit', async () => {
  const { paths } = await project.api.get(['openapi.json']);
  expect(Object.values(paths).flatMap(Object.keys)).toHaveLength(routes.length);
  const { runId } = await project.run();
  for (const path of ['runs', 'runs/{id}', 'objects', 'objects/{id}', 'objects/{id}/loads', 'overview', 'changes']) {
    const fits = new Ajv().compile(paths[`/api/${path}`].get.responses[200].content['application/json'].schema);
    fits(await project.api.get(path.replace('{id}', path.startsWith('runs') ? runId : 'a').split('/')));
    expect([path, fits.errors]).toEqual([path, null]);
  }
});
