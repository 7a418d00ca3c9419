import Module, { createRequire } from 'node:module';

/** For telemetry, debug logs and OAuth. They are a third of the files that Azurite loads. */
const UNUSED_MODULES = new Set(['applicationinsights', 'winston', 'jsonwebtoken']);

/** Call it before Azurite loads. It affects the whole process. */
export function speedUpAzurite(): void {
  skipUnusedModules();
  lookUpByName();
}

function skipUnusedModules(): void {
  // Node 22 has a compile cache, and Node 20 has not.
  (Module as { enableCompileCache?: () => void }).enableCompileCache?.();
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is called with its receiver below
  const original = Module.prototype.require;
  Module.prototype.require = function (this: Module, id: string): unknown {
    return UNUSED_MODULES.has(id) ? {} : original.call(this, id);
  };
}

/**
 * Azurite's database uses the index of a query's first field alone. That is the account or the partition, so each
 * look-up would scan every blob or row. This puts the field that tells them apart first.
 */
function lookUpByName(): void {
  type FindOne = (this: unknown, query?: Record<string, unknown>) => unknown;
  const loki = createRequire(require.resolve('azurite/package.json'))('lokijs') as {
    Collection: { prototype: { findOne: FindOne } };
  };
  const { findOne } = loki.Collection.prototype;
  loki.Collection.prototype.findOne = function (query = {}) {
    const first = ['RowKey', 'blobName', 'name'].find((field) => typeof query[field] === 'string');
    return findOne.call(this, first ? { [first]: query[first], ...query } : query);
  };
}
