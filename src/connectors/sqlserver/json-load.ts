import type { Batch } from '../../duck/batch';
import type { Workspace } from '../../duck/workspace';
import type { Column } from '../../model/column';
import type { TableName } from '../database/dialect';
import type { Loaded } from '../database/driver';
import { bound, sql } from '../database/sql';
import { stagingType } from './column-types';
import type { Link } from './link';
import { insertInto } from './names';
import { castType, isBinary } from './native-type';
import { LONGEST_SCALAR_TEXT, valueText } from './value-text';

const CHARACTERS_PER_STATEMENT = 4 * 1024 * 1024;

/** Loads a batch as JSON arrays of text, which the server casts. For Fabric Warehouse, which takes no bulk load. */
export async function loadJson(
  link: Link,
  table: TableName,
  columns: readonly Column[],
  batch: Batch,
  work: Workspace,
): Promise<Loaded> {
  const types = columns.map((column) => stagingType(column, 'fabric'));
  const declared = types.map(
    ({ size }, at) => `c${at} varchar(${size === Infinity ? 'max' : LONGEST_SCALAR_TEXT}) '$[${at}]'`,
  );
  const values = types.map((type, at) =>
    isBinary(type) ? `CONVERT(varbinary(max), c${at}, 2)` : `CAST(c${at} AS ${castType(type)})`,
  );

  const loaded = { rows: 0, bytes: 0 };
  for await (const json of jsonArrays(columns, batch, work)) {
    loaded.rows += await link.execute(sql`${insertInto(table, columns)} SELECT ${values.join(', ')}
      FROM OPENJSON(${bound(json)}) WITH (${declared.join(', ')})`);
    loaded.bytes += json.length;
  }
  return loaded;
}

async function* jsonArrays(columns: readonly Column[], batch: Batch, work: Workspace): AsyncGenerator<string> {
  const select = `SELECT CAST(to_json([${columns.map(valueText).join(', ')}]) AS VARCHAR) FROM (${batch.sql}\n)`;
  let rows: string[] = [];
  let characters = 0;
  for await (const chunk of work.stream(select)) {
    for (const [row] of chunk as [string][]) {
      rows.push(row);
      characters += row.length;
      if (characters < CHARACTERS_PER_STATEMENT) continue;
      yield `[${rows.join(',')}]`;
      [rows, characters] = [[], 0];
    }
  }
  if (rows.length > 0) yield `[${rows.join(',')}]`;
}
