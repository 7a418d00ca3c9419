import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { configError } from '../../src/model/failure';
import { translateQuery } from '../../src/sql/spark';

const read = (name) => readFileSync(join(__dirname, 'cases', name), 'utf8');

export const caseLines = (name) =>
  read(name)
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('--'));

/** Creates the tables that the cases read, and returns their resolver. */
export async function loadTables(work) {
  const tables = new Map();
  const resolve = (name) => {
    const table = tables.get(name.join('.'));
    if (!table) throw configError('TABLE_MISSING', `There is no table "${name.join('.')}".`);
    return table;
  };
  for (const [, name, query] of read('tables.sql').matchAll(/-- (\w+)\n([^;]+);/g)) {
    await work.run(`CREATE TEMP TABLE ${name} AS ${translateQuery(query, resolve).sql}`);
    const sql = `SELECT * FROM ${name}`;
    tables.set(name, { sql, columns: await work.describe(sql) });
  }
  return resolve;
}
