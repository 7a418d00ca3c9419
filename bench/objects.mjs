// Ten times the objects: SQLite tables of one row, to Delta in a folder, with state in Azurite.
import { join } from 'node:path';
import Database from 'libsql';
import { measureRuns, withFolder } from './support/measure.mjs';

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
      const { runs, largestHistory } = await measureRuns(project, [{}]);
      return { count: count.toLocaleString('en-US'), seconds: runs[0].seconds, largestHistory };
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
    ];
  });
}
