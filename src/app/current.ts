import { AsyncLocalStorage } from 'node:async_hooks';
import { openServices, type Services } from './app';

const hosted = new AsyncLocalStorage<Services>();
let fromEnvironment: Services | undefined;

/** The services of the local host that is invoking a function, or else those that the process's settings name. */
export function currentServices(): Services {
  return (
    hosted.getStore() ??
    (fromEnvironment ??= openServices(process.env, {
      projectFolder: process.env.PENSTOCK_PROJECT || process.cwd(),
      isLocal: false,
    }))
  );
}

export function withServices<T>(services: Services, action: () => T): T {
  return hosted.run(services, action);
}
