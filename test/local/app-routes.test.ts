import { createRouter } from '../../src/local/routes';
import { loadFunctions } from '../../src/local/worker';

const routes = loadFunctions(() => jest.requireActual('../../functions/index'))
  .filter(({ type }) => type === 'httpTrigger')
  .sort((a, b) => a.name.localeCompare(b.name))
  .map(({ name, route = name, methods }) => ({ template: route, methods, target: name }));

// The Functions host tries routes in the order of their functions' names, and the local host the most specific first.
it.each(routes)('reaches $target by either order of routes', ({ template, methods, target }) => {
  const path = template.replace(/\{.*?\}/g, 'x');
  for (const method of methods) {
    expect(routes.find((route) => createRouter([route])(method, path)).target).toBe(target);
    expect(createRouter(routes)(method, path).target).toBe(target);
  }
});
