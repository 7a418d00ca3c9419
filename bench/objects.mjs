// Ten times the objects: SQLite tables of one row, to Delta in a folder, with state in Azurite.
import { join } from 'node:path';
import Database from 'libsql';
import { measureRuns, withFolder } from './support/measure.mjs';

const VIEWS = [
  ["the console's overview, first read", 'overview'],
  ['the overview again', 'overview'],
  ['a search of objects', 'objects?limit=100&search=77'],
  ["a page of a run's items", 'runs/{run}?limit=200'],
  ["a run's failed items", 'runs/{run}?limit=200&status=failed'],
];

export function run({ scale }) {
  return withFolder(async (folder) => {
    const path = join(folder, 'source.sqlite');
    new Database(path).exec('CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)');
    async function measure(count) {
      const project = {
        connections: { db: { type: 'sqlite', path }, lake: { type: 'folder', path: 'lake' } },
        defaults: { source: { connection: 'db', table: 't' }, sink: { connection: 'lake' } },
        objects: Array.from({ length: count }, (_, at) => ({ id: `o${at}` })),
      };
      const { runs, ...figures } = await measureRuns(
        project,
        [{}],
        VIEWS.map(([, path]) => path),
      );
      return { count: count.toLocaleString('en-US'), seconds: runs[0].seconds, ...figures };
    }
    const [few, many] = [await measure(Math.round(2000 * scale)), await measure(Math.round(20_000 * scale))];
    return [
      {
        work: `${many.count} objects against ${few.count}`,
        measure: 'seconds',
        ours: many.seconds,
        reference: few.seconds,
        ratio: many.seconds / few.seconds,
        target: 'at most 12',
      },
      {
        work: `${many.count} objects`,
        measure: 'events in the longest history',
        ours: many.largestHistory,
        target: 'at most 500',
      },
      ...VIEWS.map(([name], at) => ({
        work: `${many.count} objects`,
        measure: `seconds for ${name}`,
        ours: many.viewSeconds[at],
      })),
    ];
  });
}
