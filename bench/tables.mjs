// Many small PostgreSQL tables to Delta on Blob, with orchestration and state, against a bare loop.
import { fileURLToPath } from 'node:url';
import { measureRuns, median, timed, withFolder } from './support/measure.mjs';
import { mixedRows, projectOn, withPostgres } from './support/postgres-rows.mjs';

const ROUNDS = 3;

export function run({ scale }) {
  const tables = Array.from({ length: Math.round(500 * scale) }, (_, at) => `t${at}`);
  return withPostgres(async (server) => {
    await server.query(`CREATE TABLE tiny AS ${mixedRows(100)}`);
    for (const table of tables)
      await server.query(`CREATE TABLE ${table} AS TABLE tiny; ALTER TABLE ${table} ADD PRIMARY KEY (id)`);
    const objects = tables.map((id) => ({ id, source: { table: id }, load: { mode: 'incremental', watermark: 'id' } }));
    const project = projectOn(server, { type: 'blob', container: 'lake' }, [
      { id: 'tiny', source: { table: 'tiny' }, pipeline: 'start' },
      ...objects,
    ]);

    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const loop = fileURLToPath(new URL('support/bare-loop.mjs', import.meta.url));
      const bare = await withFolder((folder) =>
        timed(process.execPath, [loop, server.url, folder, String(tables.length)]),
      );
      const { runs } = await measureRuns(
        project,
        ['start', 'default', 'default'].map((pipeline) => ({ pipeline })),
      );
      rounds.push({ bare: Number(bare.stdout), first: runs[1], again: runs[2] });
    }
    const usual = (pick) => median(rounds.map(pick));
    const [bare, first, again] = [
      usual((one) => one.bare),
      usual((one) => one.first.seconds),
      usual((one) => one.again.seconds),
    ];
    const bill = (work, run) => [
      { work, measure: 'storage requests per object', ours: usual((one) => one[run].requests) / tables.length },
      { work, measure: 'function executions per object', ours: usual((one) => one[run].executions) / tables.length },
    ];
    const [loading, idle] = [`${tables.length} tables of 100 rows`, 'The same, with nothing new'];
    return [
      {
        work: loading,
        measure: 'seconds, against a bare loop',
        ours: first,
        reference: bare,
        ratio: first / bare,
        target: 'at most 3',
      },
      ...bill(loading, 'first'),
      {
        work: idle,
        measure: 'seconds, against the first load',
        ours: again,
        reference: first,
        ratio: again / first,
        target: 'at most 0.33',
      },
      { work: idle, measure: 'commits', ours: usual((one) => one.again.commits), target: '0' },
      ...bill(idle, 'again'),
    ];
  });
}
