import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';

/**
 * Declares every scenario for one kind of host. A new file in scenarios/ joins by exporting `scenarios(start)`,
 * where `start(project, settings)` gives what `startProject` gives, except for `logs`.
 */
export function describeScenarios(startProject) {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((project) => project.close())));
  async function start(project, settings) {
    open.push(await startProject(project, settings));
    return open.at(-1);
  }
  for (const file of readdirSync(join(__dirname, 'scenarios'))) {
    describe(file.replace(/\.ts$/, ''), () => jest.requireActual(`./scenarios/${file}`).scenarios(start));
  }
}

/** Resolves to the first truthy answer. */
export async function until(ask) {
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    await sleep(100);
  }
}

export const runWhen = (project, { runId }, condition) =>
  until(() => project.api.get(['runs', runId]).then((run) => condition(run) && run));

export const withStatus = (run, status) => run.items.filter((item) => item.status === status);

/** Holds up every load that reads the SQLite file, until the returned function is called. */
export function lockSource({ folder }, file = 'shop.sqlite') {
  const database = new Database(join(folder, file), { timeout: 10_000 });
  database.exec('BEGIN EXCLUSIVE');
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

export const tableOf = (name, rows) =>
  `CREATE TABLE ${name} (id INTEGER PRIMARY KEY);
   WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < ${rows}) INSERT INTO ${name} SELECT id FROM n;`;

/** An object that appends, so that a repeated load would show as repeated rows. */
export const appending = (id, table = 't') => ({
  id,
  source: { table },
  load: { mode: 'incremental', watermark: 'id' },
});

/** Each object's rows in the lake and how many of them differ, as `rows/distinct`. */
export async function lakeCounts(project, ids) {
  const counts = ids.map((id, at) => `SELECT ${at} AS place, count(*) || '/' || count(DISTINCT id) AS n FROM "${id}"`);
  return (await project.query(`${counts.join(' UNION ALL ')} ORDER BY place`)).map(({ n }) => n);
}

/** The most items that were loading at one moment. */
export function peakOf(items) {
  const loadingAt = (time) => items.filter(({ startedAt, finishedAt }) => startedAt <= time && time < finishedAt);
  return Math.max(...items.map(({ startedAt }) => loadingAt(startedAt).length));
}
