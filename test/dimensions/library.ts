import { execFile } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { applyChanges, planSlices, registerMetadata, runDimension, runDimensions, runProject } from '../../src';
import { quoteText } from '../../src/duck/quote';
import { withWorkspace } from '../../src/duck/workspace';
import { tempFolder, testStorage, uniqueName } from '../support/temp';
import { counted, dimensionOn, SITE } from './support';
import { sqliteTarget } from './targets';

const ROOT = join(__dirname, '../..');
const node = async (...args) => (await promisify(execFile)(process.execPath, args, { cwd: ROOT })).stdout;

export function library(target) {
  test('importing it loads no driver and no Azure library', async () => {
    const loaded = await node('-p', "require('penstock'); Object.keys(require.cache).join('\\n')");
    expect(loaded).toContain('library');
    expect(loaded).not.toMatch(/duckdb|@azure|libsql|durable-functions|node_modules\/(pg|mssql)\//);
  });

  test('a reader gives the snapshot, as a stream of typed rows', async () => {
    const site = dimensionOn(target, { data_columns: { Name: { type: 'DATETIME2(3)' }, Big: { type: 'BIGINT' } } });
    async function* reader(filepath) {
      yield { Code: filepath, Name: new Date('2021-03-04T09:15:00.120Z'), Big: 2n ** 53n + 1n };
      yield { Code: 7, Name: undefined, Big: 1 };
    }
    await site.load(undefined, {}, { reader });
    expect(await site.lines()).toEqual(['1 1 7 null 1 0', '2 2 site.csv 2021-03-04T09:15:00.120 1 0']);
    expect(target.sql(`SELECT CAST(max(Big) AS TEXT) AS big FROM ${site.table}`)).toEqual([
      { big: '9007199254740993' },
    ]);
    const invalid = () => [{ Code: 'A', Name: new Date('never'), Big: 1 }];
    expect(await site.refusal(undefined, {}, { reader: invalid })).toContain('row 1, column "Name": "Invalid Date"');
  });

  test('applyChanges takes rows, and a dry run only counts', async () => {
    const metadata = { ...SITE, target_table: uniqueName() };
    const apply = (rows, options) => applyChanges(target.connection, metadata, rows, options);
    expect(await apply([{ Code: 'A', Name: 'a' }])).toMatchObject({
      counts: counted({ inserted: 1 }),
      createsTable: true,
    });
    expect((await apply([{ Code: 'A', Name: 'b' }], { dryRun: true })).counts).toEqual(counted({ changed: 1 }));
    await expect(apply([])).rejects.toMatchObject({ code: 'DELETES_ALL_MEMBERS' });
    expect(await target.read(metadata.target_table)).toMatchObject([{ Name: 'a' }]);
    await expect(runDimension(target.connection, 'unheard')).rejects.toMatchObject({ code: 'METADATA_NOT_FOUND' });
  });

  test('runDimensions orders by lookups and then by name, and skips what a failure blocks', async () => {
    const { connection } = sqliteTarget();
    const define = (name, lookup, more) => {
      const on = [{ source: 'Code', target: 'Code' }];
      const dependencies = lookup ? [{ table: `dim_${lookup}`, on, select: { Name: 'Name' } }] : [];
      registerMetadata(name, { ...SITE, target_table: `dim_${name}`, filepath: name, dependencies, ...more });
    };
    const reader = (name) => [{ Code: name === 'bad' ? null : 'A', Name: name }];
    const run = async (...names) =>
      (await runDimensions(connection, names, { reader })).map((one) => `${one.name} ${one.status}`);
    [['a', 'z'], ['bad'], ['c', 'bad'], ['d'], ['z']].forEach(([name, lookup]) => define(name, lookup));
    expect(await run('d', 'c', 'z', 'bad', 'a')).toEqual([
      'z succeeded',
      'a succeeded',
      'bad failed',
      'c skipped',
      'd succeeded',
    ]);
    define('c', 'bad', { run_policy: { on_dependency_failure: 'abort' } });
    expect(await run('d', 'c', 'bad')).toEqual(['bad failed', 'c skipped', 'd skipped']);
    define('z', 'a');
    await expect(run('a', 'z')).rejects.toMatchObject({ code: 'DEPENDENCY_CYCLE' });
  });

  test('a snapshot that changes the table is archived as it was read, and can be loaded again', async () => {
    const site = dimensionOn(target, {
      archive_config: { base_dir: 'archive', batch_id: 7 },
      column_renames: { Key: 'Code' },
    });
    const { archive } = await site.load('Key,Name,Note\nA,a,007\nNA,NULL,\n');
    expect((await site.load()).archive).toBeUndefined();
    expect(readdirSync(join(site.folder, 'archive', site.table))).toEqual([basename(archive)]);
    expect((await site.rows())[1]).toMatchObject({ Batch_Id: '7', Archive_Filename: basename(archive) });
    const saved = await withWorkspace((work) => {
      const copy = work.file('parquet');
      cpSync(archive, copy);
      return work.rows(`FROM read_parquet(${quoteText(copy)})`);
    });
    expect(saved).toEqual([
      { Key: 'A', Name: 'a', Note: '007' },
      { Key: 'NA', Name: null, Note: '' },
    ]);
    expect((await site.load(undefined, { filepath: archive })).counts).toEqual(counted({ unchanged: 2 }));
    expect(readdirSync(dirname(archive))).toHaveLength(1);
  });

  test('a hook gets the whole snapshot, and its rows keep their lines', async () => {
    const site = dimensionOn(target, { processing_class: 'hook.mjs', data_columns: { Name: { type: 'INT' } } });
    const hook = (body) => writeFileSync(join(site.folder, 'hook.mjs'), `export default async (rows) => ${body};`);
    hook("[{ Code: 'NA', Name: rows.length }, { ...rows.at(-1), Name: rows.at(-1).Raw }]");
    const file = (last) => `Code,Raw\n${'A,1\n'.repeat(2999)}B,${last}\n`;
    await site.load(file('02'));
    expect(await site.lines()).toEqual(['-1 -1 NA 3000 1 0', '1 1 B 2 1 0']);
    expect(await site.refusal(file('two'))).toContain('site.csv, line 3001, column "Name": "two"');
    hook("{ throw new Error('no good') }");
    expect(await site.refusal()).toMatch(/^MODULE_FAILED: hook.mjs failed: .*no good/s);
  });

  test('planSlices lists a period, or what is due of one without an end', () => {
    const [slices, period] = [
      { frequency: 'day', delay: '2h' },
      { start: '2026-04-17', asOf: '2026-04-19T01:00Z' },
    ];
    const first = {
      start: '2026-04-17T00:00:00.000Z',
      end: '2026-04-18T00:00:00.000Z',
      due: '2026-04-18T02:00:00.000Z',
    };
    expect(planSlices(slices, period)).toEqual([{ ...first, isDue: true }]);
    expect(planSlices(slices, { ...period, end: '2026-04-20' }).map(({ isDue }) => isDue)).toEqual([
      true,
      false,
      false,
    ]);
    expect(() => planSlices({ frequency: 'minute' }, { start: '1900-01-01' })).toThrow('shorter');
  });

  test('the example runs as a project, and as a script', async () => {
    const folder = tempFolder();
    cpSync(join(ROOT, 'examples/dimensions'), folder, {
      recursive: true,
      filter: (path) => !/\.penstock|\.sqlite/.test(path),
    });
    const settings = { AzureWebJobsStorage: testStorage(), PENSTOCK_PREFIX: uniqueName() };
    const run = async () =>
      (await runProject(folder, { settings })).items.map((item) => [item.object, item.error ?? item.counts]);
    expect(await run()).toEqual([
      ['dim_region', counted({ inserted: 4 })],
      ['dim_site', counted({ inserted: 5 })],
    ]);
    cpSync(join(folder, 'later'), join(folder, 'landing'), { recursive: true });
    expect(await run()).toEqual([
      ['dim_region', counted({ unchanged: 4 })],
      ['dim_site', counted({ inserted: 1, changed: 1, deleted: 1, unchanged: 3 })],
    ]);
    expect(await node('examples/dimensions/script.mjs')).toMatch(/inserted: 2.*changed: 1/s);
  });
}
