import fc from 'fast-check';
import { failure, load } from './support';
import { CLOCK, CODE, DATE, DURATION, MONEY, number, sheetXml, STAMP, workbook } from './workbook';

const excel = async (sheets, spec = {}, settings = {}) => load('t.xlsx', await workbook(sheets, settings), spec);

it.each([
  [number('1.1000000000000001'), 'DECIMAL(18,1)', '1.1'],
  [number('9007199254740993'), 'BIGINT', '9007199254740993'],
  [number('1.5E-3'), 'DECIMAL(18,4)', '0.0015'],
  [number(45351, DATE), 'DATE', '2024-02-29'],
  [number(59, DATE), 'DATE', '1900-02-28'],
  [number('45351.385416666664', STAMP), 'TIMESTAMP', '2024-02-29 09:15:00'],
  [number(0.75, CLOCK), 'TIME', '18:00:00'],
  [number(1.5, DURATION), 'VARCHAR', '36:00:00'],
  [number(7, CODE), 'VARCHAR', '007'],
  [number(3, MONEY), 'BIGINT', '3'],
  ['<c t="b"><v>1</v></c>', 'BOOLEAN', 'true'],
  ['<c t="d"><v>2024-02-29T00:00:00Z</v></c>', 'DATE', '2024-02-29'],
  ['<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', 'VARCHAR', '#DIV/0!'],
  ['<c><f>1+1</f><v>2</v></c>', 'BIGINT', '2'],
  ['<c t="s"><v>0</v></c>', 'VARCHAR', 'R&D\r2'],
])('reads %s', async (value, type, text) => {
  const strings = '<si><r><t>R&amp;D</t></r><r><t>_x000D_2</t></r><rPh><t>no</t></rPh></si>';
  expect(await excel({ Data: [['v'], [value]] }, {}, { strings })).toMatchObject({ types: [type], rows: [[text]] });
});

it('counts days from 1904 where the workbook does', async () => {
  const { rows } = await excel({ Data: [['v'], [number(1, DATE)]] }, {}, { properties: 'date1904="1"' });
  expect(rows).toEqual([['1904-01-02']]);
});

it('finds the table among titles, margins and a footer', async () => {
  const table = [['Sites'], [], [' id ', 'name'], [number(1), 'NULL'], [], [number(2)], ['Total']];
  const sheets = { Empty: [], Data: table.map((row) => ['<c/>', ...row]) };
  expect(await excel(sheets, { skipFooter: 1, nullValues: ['NULL'], emptyText: 'keep' })).toMatchObject({
    names: ['id', 'name'],
    types: ['BIGINT', 'VARCHAR'],
    rows: [
      ['1', null],
      ['2', ''],
    ],
  });
});

it('reads numbers beside text in another notation', async () => {
  const spec = { types: { v: 'DECIMAL(9,3)' }, decimal: ',' };
  const { rows } = await excel({ Data: [['v'], [number(1.234)], ['1.234']] }, spec);
  expect(rows.flat()).toEqual(['1.234', '1234.000']);
});

it('takes the sheet that is named, and never picks among several', async () => {
  const sheets = { Notes: [['a'], ['1']], Sites: [['a'], ['2']] };
  expect((await excel(sheets, { sheet: 'sites' })).rows).toEqual([['2']]);
  expect((await excel(sheets, { sheet: 1 })).rows).toEqual([['1']]);
  await expect(excel(sheets)).rejects.toMatchObject(failure('BAD_FILE', /"Notes", "Sites"\. Name one/));
  expect(
    (
      await excel({
        ...sheets,
        Table: [
          ['a', 'b'],
          ['3', '4'],
        ],
      })
    ).rows,
  ).toEqual([['3', '4']]);
  await expect(excel(sheets, { sheet: 'Site' })).rejects.toThrow(/Did you mean "Sites"/);
});

it.each([
  ['a formula without a result', [['a'], ['<c r="A2"><f>B1</f></c>']], 'BAD_ROW', /sheet "Data", row 2: .* cell A2/],
  [
    'a row of totals',
    [
      ['a', 'b'],
      ['x', number(1)],
      ['Total', number(1)],
    ],
    'BAD_ROW',
    /row 3: .*`skipFooter`/,
  ],
  ['a cell far to the right', [['a'], ['<c r="XFD2"><v>1</v></c>']], 'LIMIT_EXCEEDED', /4096 columns/],
  ['a zip bomb', `<worksheet>${' '.repeat(9 << 20)}</worksheet>`, 'LIMIT_EXCEEDED', /zip bomb/],
  ['entities', '<!DOCTYPE w [<!ENTITY a "b">]><worksheet/>', 'BAD_FILE', /document type/],
  ['XML that is cut short', sheetXml([['a'], ['1']]).slice(0, -15), 'BAD_FILE', /damaged/],
])('refuses %s', async (_name, Data, code, message) => {
  await expect(excel({ Data })).rejects.toMatchObject(failure(code, message));
});

it('reads a damaged workbook rightly, or names it', async () => {
  const whole = await workbook({ Data: [['a'], [number(12345)]] });
  const property = fc.asyncProperty(fc.nat(whole.length - 1), fc.nat(255), async (at, byte) => {
    const outcome = await load('t.xlsx', Buffer.from(whole).fill(byte, at, at + 1)).catch((error) => error);
    if (outcome.rows) expect(outcome.rows).toEqual([['12345']]);
    else expect(outcome).toMatchObject(failure(expect.stringMatching(/^(BAD_FILE|LIMIT_EXCEEDED)$/), /^t\.xlsx/));
  });
  await fc.assert(property, { seed: 6, numRuns: Number(process.env.FUZZ_RUNS ?? 40) });
});
