import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { stringify } from 'yaml';
import { followRun } from '../../src/client/follow-run';
import { startLocalApp } from '../../src/client/local-app';
import { closeLater } from './places';
import { tempFolder, testStorage, uniqueName } from './temp';

export const BIN = join(__dirname, '../../bin/penstock.js');

/** A source database `shop` and a lake in a folder, which objects use unless they say otherwise. */
export const SHOP = {
  connections: { shop: { type: 'sqlite', path: 'shop.sqlite' }, lake: { type: 'folder', path: 'lake' } },
  defaults: { source: { connection: 'shop' }, sink: { connection: 'lake' }, retry: { delay: '10ms' } },
};

/** A project folder with its own tables in the shared Azurite, driven through the built CLI. */
export function projectFolder(project = {}, settings = {}) {
  const folder = tempFolder();
  const env = { AzureWebJobsStorage: testStorage(), PENSTOCK_PREFIX: uniqueName(), ...settings };
  const self = {
    folder,
    env,
    write(path, content) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    },
    /** Runs statements on a SQLite file of the project, and returns the rows of a SELECT. */
    sql(text, file = 'shop.sqlite') {
      const database = new Database(join(folder, file), { timeout: 10_000 });
      try {
        return /^\s*select/i.test(text) ? database.prepare(text).all() : void database.exec(text);
      } finally {
        database.close();
      }
    },
    /** Runs `penstock` in its own process. That costs a second or two, so prefer `startProject`. */
    cli: (...args) =>
      new Promise((resolve) => {
        const options = { cwd: folder, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
        execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
          resolve({
            code: error?.code ?? 0,
            stdout,
            stderr,
            json: args.includes('--json') && stdout && JSON.parse(stdout),
          }),
        );
      }),
  };
  self.write('penstock.yaml', stringify(project));
  return self;
}

/** A project that is applied and running in this process: the real functions and orchestrators on the local host. */
export async function startProject(project = {}, settings = {}, hostOptions = {}) {
  const files = projectFolder(project, settings);
  const logs = [];
  const app = closeLater(
    await startLocalApp(files.folder, files.env, { log: (_level, line) => logs.push(line), ...hostOptions }),
  );
  const self = { ...files, ...app, logs, ...projectCalls(app.api, () => app.host.idle()) };
  await self.apply(project);
  return self;
}

/** What tests do with a project, on whichever host serves `api`. */
export function projectCalls(api, idle = undefined) {
  const follow = ({ runId }) => followRun(api, runId, { idle });
  const self = {
    follow,
    apply: async (changed, options = {}) => (await api.post(['apply'], { project: changed, ...options })).changes,
    run: async (selection = {}) => follow(await api.post(['runs'], selection)),
    rerun: async ({ runId }) => follow(await api.post(['runs', runId, 'rerun'])),
    query: async (sql) => (await api.post(['query'], { sql })).rows,
    /** Runs one object and returns its item, or throws its error. */
    async load(id) {
      const { items, error } = await self.run({ objects: [id] });
      const failure = error ?? items.find((item) => item.error)?.error;
      if (failure) throw Object.assign(new Error(failure.message), { code: failure.code });
      return items[0];
    },
  };
  return self;
}

/** A run's items as `object status rows`, in plan order. */
export const outcomes = (run) => run.items.map(({ object, status, rows }) => `${object} ${status} ${rows}`);
