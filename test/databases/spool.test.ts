import { existsSync } from 'node:fs';
import fc from 'fast-check';
import { spoolPieces, spoolRows } from '../../src/duck/spool';
import { newWorkspace } from '../support/places';

const work = newWorkspace();

async function* streamOf(...items) {
  yield* items;
}

async function spooled(rows, fields, options?) {
  const result = { rows: [], rejected: [] };
  for await (const batch of spoolRows(work, streamOf(rows), fields, options)) {
    const read = await work.rows(batch.sql);
    expect(read).toHaveLength(batch.rows);
    result.rows.push(...read.map(Object.values));
    if (batch.rejected) result.rejected.push(...(await work.rows(batch.rejected.sql)));
  }
  return result;
}

test('any text, empty text and NULL come through as they were', async () => {
  const unit = fc.constantFrom('"', ',', '\n', '\r', '\0', '\\', ' ', '\ufeff', 'a', '😀', '#');
  const value = fc.option(fc.string({ unit, maxLength: 5 }), { freq: 3 });
  const table = fc
    .integer({ min: 1, max: 3 })
    .chain((width) => fc.array(fc.array(value, { minLength: width, maxLength: width }), { minLength: 1 }));
  const survives = async (rows) => {
    const fields = rows[0].map((_value, at) => ({ name: `c${2 - at}`, type: 'VARCHAR' }));
    expect((await spooled(rows, fields)).rows).toEqual(rows);
  };
  await fc.assert(fc.asyncProperty(table, survives), { seed: 1, numRuns: 60 });
});

test('a row longer than a chunk, and rows across many buffers, are whole', async () => {
  const rows = [['x\n'.repeat(1_500_000)], ...Array.from({ length: 60_000 }, (_row, at) => [`${at}\n"`.repeat(20)])];
  const read = (await spooled(rows, [{ name: 'a', type: 'VARCHAR' }])).rows;
  expect(read.join() === rows.join()).toBe(true);
});

test.each([
  ['BIGINT', '9223372036854775807', '9223372036854775807'],
  ['INTEGER', '12.00', 12],
  ['DECIMAL(38,2)', '1.0e+20', '100000000000000000000.00'],
  ['DECIMAL(10,2)', '1.2300', '1.23'],
  ['TIMESTAMP', '2024-03-01T10:00:00+05:30', '2024-03-01 04:30:00'],
  ['DATE', '2024-02-29 00:00:00', '2024-02-29'],
])('%s reads %s', async (type, text, expected) => {
  expect((await spooled([[text], [null]], [{ name: 'v', type }])).rows).toEqual([[expected], [null]]);
});

test.each([
  ['INTEGER', '1.5'],
  ['INTEGER', ''],
  ['DECIMAL(10,2)', '1.234'],
  ['DECIMAL(10,2)', '1.0e-5'],
  ['DATE', '2024-02-29 10:00:00'],
  ['DATE', '0044-03-15 BC'],
  ['BLOB', 'xyz'],
])('%s refuses "%s", or sets it aside', async (type, text) => {
  const fields = [{ name: 'reason', type }];
  await expect(spooled([[text]], fields)).rejects.toThrow(`The column "reason" holds "${text}"`);
  const { rows, rejected } = await spooled([[text], [null]], fields, { setAside: true });
  expect(rows).toEqual([[null]]);
  expect(rejected).toEqual([{ _error: expect.stringContaining(type), _row: JSON.stringify({ reason: text }) }]);
});

test('pieces shrink when many loads are active, and are removed after use', async () => {
  const data = Buffer.alloc(256 * 1024);
  const idle = Array.from({ length: 49 }, () => spoolPieces(work, streamOf({ data: 'x', rows: 1 }), 'bin'));
  await Promise.all(idle.map((spool) => spool.next()));
  const pieces = [];
  for await (const piece of spoolPieces(work, streamOf(...Array(40).fill({ data, rows: 1 })), 'bin'))
    pieces.push(piece);
  await Promise.all(idle.map((spool) => spool.return(undefined)));
  expect(pieces.map((piece) => piece.rows)).toEqual([12, 12, 12, 4]);
  expect(pieces.some((piece) => existsSync(piece.path))).toBe(false);
});
