import type { Batch } from '../../../duck/batch';
import { quoteName, quoteText } from '../../../duck/quote';
import { spoolPieces } from '../../../duck/spool';
import { readBlocks } from '../bytes';
import { fileText } from '../encoding';
import { MEGABYTE } from '../limits';
import { type FileInput, LINE, PROBLEM, type RawRequest, type RawTable, RECORD } from '../reader';
import { type Layout, readLayout } from './layout';
import { Standardiser } from './standardiser';

export async function openCsv(input: FileInput): Promise<RawTable> {
  const layout = await readLayout(input);
  // Semicolons are what spreadsheets write where the comma is the decimal mark.
  const notation = { doubtPoint: layout?.dialect.delimiter === ';' };
  return {
    columns: layout?.names.map((name) => ({ name, notation })) ?? [],
    isText: true,
    label: input.file.path,
    unit: 'line',
    async *batches(request) {
      if (layout) yield* readRows(input, layout, request);
    },
  };
}

async function* readRows(input: FileInput, layout: Layout, request: RawRequest): AsyncGenerator<Batch> {
  const { emptyText = layout.quotesAll ? 'null' : 'quoted', nullValues = [] } = input.options;
  const fields = layout.names.map((_, at) => `c${at}: 'VARCHAR'`);
  const values = layout.names.map((name, at) => {
    const value = emptyText === 'keep' ? `coalesce(c${at}, '')` : `c${at}`;
    const isNull = `${value} IN (${nullValues.map(quoteText).join(', ')})`;
    return `${nullValues.length > 0 ? `if(${isNull}, NULL, ${value})` : value} AS ${quoteName(name)}`;
  });
  if (request.annotate) {
    fields.push(`${LINE}: 'BIGINT'`, `${PROBLEM}: 'VARCHAR'`, `${RECORD}: 'VARCHAR'`);
    values.push(LINE, PROBLEM, RECORD);
  }

  const standardiser = new Standardiser(input, layout, request);
  const chunks = readBlocks(fileText(input), (block, isLast) => standardiser.read(block, isLast));
  // Without a header, DuckDB would drop a byte order mark that starts the first value.
  const header = fields.map(() => '"x"').join(layout.dialect.delimiter) + layout.newline;
  for await (const { path, rows, longestChunk } of spoolPieces(input.work, chunks, 'csv', header)) {
    const longestLine = longestChunk + 1024;
    // DuckDB's threads look for the start of a row in mid-file, which a line end inside quotes can fake.
    const settings = `auto_detect = false, header = true, hive_partitioning = false,
      delim = ${quoteText(layout.dialect.delimiter)},
      quote = '"', escape = '"', new_line = '${layout.newline === '\n' ? '\\n' : '\\r\\n'}', nullstr = '',
      allow_quoted_nulls = ${emptyText === 'null'}, parallel = ${!standardiser.hasInnerLines},
      max_line_size = ${longestLine}, buffer_size = ${Math.max(2 * longestLine, 4 * MEGABYTE)}`;
    const from = `read_csv(${quoteText(path)}, columns = {${fields.join(', ')}}, ${settings})`;
    yield { sql: `SELECT ${values.join(', ')} FROM ${from}`, rows };
  }
}
