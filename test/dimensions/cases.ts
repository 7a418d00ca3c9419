import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { registerMetadata, runDimension } from '../../src';
import { tempFolder, uniqueName } from '../support/temp';
import { tidy } from './support';

const FOLDER = join(__dirname, '../cases/dimensions');
const UNCHECKED = /^(row_hash|\w+_Date|Effective_\w+|Batch_Id|Archive_Filename)$/;

/** Each has loads with the whole table that they should leave, or the error. The results are model-labelled. */
export const CASES = readdirSync(FOLDER).map((name) => [name, readFileSync(join(FOLDER, name), 'utf8')]);

export const asInCases = (rows, key) =>
  tidy(rows, key).map((row) => Object.fromEntries(Object.entries(row).filter(([name]) => !UNCHECKED.test(name))));

/** Runs a case under table names of its own, and returns its dimension's name and last rows. */
export async function runCase(target, text) {
  const [prefix, folder] = [uniqueName(), tempFolder()];
  const { setup = [], loads, ...first } = JSON.parse(text.replaceAll('"dim_', `"${prefix}_`));
  for (const { table, rows } of setup) await target.create(table, rows);
  let [{ metadata }, expected] = [first, []];
  for (const step of loads) {
    metadata = step.metadata ?? metadata;
    writeFileSync(join(folder, 'snapshot.csv'), step.csv);
    const load = async () => {
      registerMetadata(prefix, { ...metadata, filepath: 'snapshot.csv' });
      await runDimension(target.connection, prefix, { folder });
    };
    if (step.error) await expect(load()).rejects.toMatchObject({ code: step.error.toUpperCase() });
    else await load();
    expected = step.expect ?? expected;
    expect(asInCases(await target.read(metadata.target_table), metadata.surrogate_key)).toEqual(expected);
  }
  return { table: metadata.target_table, key: metadata.surrogate_key, expected };
}
