import { quoteName, quoteText } from '../../duck/quote';
import type { Column } from '../../model/column';
import { messageOf, toFailure } from '../../model/failure';
import { checkColumnCount } from './limits';
import { firstOf, withLocalCopy } from './local-copy';
import {
  badFile,
  type FileInput,
  LINE,
  PROBLEM,
  type RawBatch,
  type RawRequest,
  type RawTable,
  RECORD,
} from './reader';

export async function openParquet(input: FileInput): Promise<RawTable> {
  const described = withLocalCopy(input, async function* (path) {
    yield await describe(input, path);
  });
  const columns = input.file.size === 0 ? [] : ((await firstOf(described)) ?? []);
  return {
    columns,
    isText: false,
    label: input.file.path,
    unit: 'row',
    batches: (request) => withLocalCopy(input, (path) => readRows(input, path, columns, request)),
  };
}

const scanSql = (path: string) => `read_parquet(${quoteText(path)}, hive_partitioning = false)`;

async function describe({ file, work }: FileInput, path: string): Promise<Column[]> {
  const columns = await work.describe(`FROM ${scanSql(path)}`).catch((error: unknown) => {
    if (toFailure(error).code !== 'SQL_ERROR') throw error;
    throw badFile(
      file.path,
      `it is not Parquet, or is cut short. ${messageOf(error).replaceAll(path, file.path)}`,
      error,
    );
  });
  checkColumnCount(file.path, columns.length);
  return columns;
}

async function* readRows(
  { work }: FileInput,
  path: string,
  columns: Column[],
  request: RawRequest,
): AsyncGenerator<RawBatch> {
  const values = columns.map(({ name }) => quoteName(name));
  if (request.annotate)
    values.push(`row_number() OVER () AS ${LINE}`, `NULL::VARCHAR AS ${PROBLEM}`, `NULL::VARCHAR AS ${RECORD}`);
  yield {
    sql: `SELECT ${values.join(', ')} FROM ${scanSql(path)}`,
    rows: await work.count(`FROM ${scanSql(path)}`),
    isSound: true,
  };
}
