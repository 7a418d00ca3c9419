import { copier } from './copier';
import { tableOn, write } from './harness';
import { readText, work } from './support';

/** A value of each DuckDB type, and its text when read back, where a database may hold it as another type. */
const DUCK_VALUES = [
  ['true', /^(true|1)$/],
  ['(-128)::TINYINT'],
  ['18446744073709551615::UBIGINT'],
  ['99999999999999999999999999999999999999::HUGEINT'],
  ['-1234567890.123456789012345678::DECIMAL(38,18)'],
  ['19.99::DECIMAL(10,2)'],
  ['0.5::FLOAT'],
  ['0.30000000000000004::DOUBLE'],
  ['1.7976931348623157e308'],
  [`chr(65279) || '\\N,"é😀' || chr(13) || chr(10) || ' '`, /^\ufeff\\N,"é😀\r\n $/],
  [`'\\x00\\xFF'::BLOB`],
  [`''::BLOB`],
  [`'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID`],
  [`DATE '0001-01-01'`],
  [`TIME '23:59:59.999999'`],
  [`TIMESTAMP '9999-12-31 23:59:59.999999'`],
  [`TIMESTAMPTZ '2024-03-01 10:00:00.123456+05:30'`, /^2024-03-01 04:30:00\.123456(\+00)?$/],
  [`{'a': [1, NULL]}`, /^\{"a": ?\[1, ?null\]\}$/],
];

export function typeConformance(harness) {
  const labelled = (row) => row.map((value, at) => `${harness.types[at][0]}: ${value}`);

  test('every type is read as stated, and comes back equal from Delta and from a direct copy', async () => {
    const columns = Object.fromEntries(harness.types.map(([type], at) => [`c${at}`, `${type} NULL`]));
    const rows = [harness.types.map(([, sql]) => ({ sql })), harness.types.map(() => null)];
    const original = await tableOn(harness).create(columns, ...rows);
    const expected = [harness.types.map(([, , , text]) => text), rows[1]].map(labelled).sort();
    const expectRows = async (source) => expect((await readText(source)).map(labelled).sort()).toEqual(expected);

    for (const spec of [{}, { table: undefined, query: `SELECT * FROM ${original.quoted}` }]) {
      const described = (await original.source(spec).describe()).columns.map(({ type }) => type);
      expect(labelled(described)).toEqual(labelled(harness.types.map(([, , type]) => type)));
      await expectRows(original.source(spec));
    }

    const { copy } = copier(harness.place());
    await copy({ source: { table: original.name }, sink: { connection: 'lake', path: 't' } });
    const fromDelta = { connection: 'lake', path: 't', format: 'delta' };
    const [same, direct] = [await tableOn(harness).create(columns), tableOn(harness)];
    await copy({ source: fromDelta, sink: { table: same.name } });
    await expectRows(same.source());
    await copy({ source: { table: original.name }, sink: { table: direct.name } });
    await expectRows(direct.source());
  });

  test('every DuckDB type is written whole', async () => {
    const table = tableOn(harness);
    const select = `SELECT ${DUCK_VALUES.map(([sql], at) => `${sql} AS c${at}`)}`;
    await write(table.sink(), { kind: 'append' }, select);
    const [texts] = await work.rows(`SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${select})`);
    const expected = DUCK_VALUES.map(([, pattern], at) => (pattern ? expect.stringMatching(pattern) : texts[`c${at}`]));
    expect(await readText(table.source())).toEqual([expected]);
    const promised = (await work.describe(select)).map((column) => table.sink().storedType(column));
    expect((await table.sink().columns()).map(({ type }) => type)).toEqual(promised);
  });
}
