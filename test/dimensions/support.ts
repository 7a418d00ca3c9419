import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { registerMetadata, runDimension } from '../../src';
import { tempFolder, uniqueName } from '../support/temp';

export const SITE = {
  natural_key_cols: ['Code'],
  data_columns: { Name: { type: 'NVARCHAR(200)' } },
  surrogate_key: 'Sk',
  join_numeric_key: 'Id',
};

const MOMENT = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d+))?Z?$/;

/** A value as the cases spell it, whichever tool read it: a bit is 0 or 1, and a time has milliseconds. */
function spelt(value) {
  if (typeof value === 'boolean') return Number(value);
  const [, day, time, fraction = ''] = (typeof value === 'string' && MOMENT.exec(value)) || [];
  return day ? `${day}T${time}.${fraction.replace(/0+$/, '').padEnd(3, '0')}` : value;
}

export const tidy = (rows, key) =>
  rows
    .map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, spelt(value)])))
    .sort((a, b) => a[key] - b[key]);

/** A dimension of its own on a target. By default it has the key Code and the data column Name. */
export function dimensionOn(target, metadata = {}) {
  const [table, folder] = [uniqueName(), tempFolder()];
  const self = {
    table,
    folder,
    /** Loads a file's content, with `changed` over the metadata. */
    async load(content, changed = {}, options = {}) {
      const all = { ...SITE, target_table: table, filepath: 'site.csv', ...metadata, ...changed };
      if (content !== undefined) writeFileSync(join(folder, all.filepath), content);
      registerMetadata(table, all);
      return runDimension(target.connection, table, { folder, ...options });
    },
    /** The error of a load that must fail, and leave the rows as they were. */
    async refusal(...args) {
      const before = await self.rows();
      const error = await self.load(...args).then(
        () => undefined,
        (thrown) => thrown,
      );
      expect(error).toBeInstanceOf(Error);
      expect(await self.rows()).toEqual(before);
      return `${error.code}: ${error.message}`;
    },
    rows: async () => tidy(await target.read(table), 'Sk'),
    /** Each row as `Sk Id Code ...columns Current_Ind Deleted_Ind`. */
    async lines(...columns) {
      const names = ['Sk', 'Id', 'Code', ...(columns.length > 0 ? columns : ['Name']), 'Current_Ind', 'Deleted_Ind'];
      return (await self.rows()).map((row) => names.map((name) => String(row[name])).join(' '));
    },
  };
  return self;
}

export const counted = (counts) => ({ inserted: 0, changed: 0, deleted: 0, returned: 0, unchanged: 0, ...counts });
