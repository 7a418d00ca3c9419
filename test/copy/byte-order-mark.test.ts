import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SHOP, startProject } from '../support/project';

const MARKED = ['\ufeffa', '\ufeffb, and too long to lie inline'];
const hex = (text) => Buffer.from(text).toString('hex').toUpperCase();

describe('text that starts with a byte order mark', () => {
  let project;
  const fromT = (id, more) => ({ id, source: { table: 't' }, ...more });
  const hexIn = (table, column = 'code') =>
    project.sql(`SELECT hex(${column}) AS h FROM ${table} WHERE ${column} <> 'NA' ORDER BY 1`).map(({ h }) => h);

  beforeAll(async () => {
    const dimension = {
      target_table: 'dim',
      natural_key_cols: ['code'],
      data_columns: ['seen'],
      surrogate_key: 'sk',
      join_numeric_key: 'id',
    };
    project = await startProject({
      ...SHOP,
      objects: [
        fromT('sqlite', { sink: { connection: 'shop', table: 'copied' } }),
        fromT('delta', {}),
        fromT('partitioned', { sink: { partitionBy: ['code'] } }),
        fromT('csv', { sink: { format: 'csv' } }),
        fromT('incremental', {
          source: { connection: 'lake', path: 'delta', format: 'delta' },
          dependsOn: ['delta'],
          load: { mode: 'incremental', watermark: 'code' },
        }),
        fromT('dim', { sink: { connection: 'shop' }, dimension: { ...dimension, processing_class: 'hook.mjs' } }),
      ],
    });
    project.write('hook.mjs', 'export default (rows) => rows.map((row) => ({ ...row, seen: row.code }));');
    project.sql(`CREATE TABLE t (code TEXT, n INT); INSERT INTO t VALUES ${MARKED.map((text) => `('${text}', 1)`)}`);
    expect((await project.run()).items.flatMap(({ error }) => error ?? [])).toEqual([]);
  });

  it('reaches SQLite', () => expect(hexIn('copied')).toEqual(MARKED.map(hex)));

  it("reaches a dimension's hook", () => expect(hexIn('dim', 'seen')).toEqual(MARKED.map(hex)));

  it.each(['delta', 'partitioned', 'csv'])('comes back from the target %s in a query', async (id) => {
    expect((await project.query(`SELECT code FROM ${id} ORDER BY 1`)).map(({ code }) => code)).toEqual(MARKED);
  });

  it("bounds a Delta file's statistics", () => {
    const log = readFileSync(join(project.folder, 'lake/delta/_delta_log', `${'0'.repeat(20)}.json`), 'utf8');
    const actions = log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(JSON.parse(actions.find(({ add }) => add).add.stats).minValues.code).toBe(MARKED[0]);
  });

  it('is the watermark, so that no row is loaded twice', async () => {
    expect((await project.api.get(['objects', 'incremental', 'watermark'])).watermark).toBe(MARKED[1]);
    expect((await project.load('incremental')).rows).toBe(0);
  });
});
