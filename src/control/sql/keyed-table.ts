import type { Database } from '../../connectors/database/database';
import { quoteTable } from '../../connectors/database/dialect';
import type { Session, TableInfo } from '../../connectors/database/driver';
import { bound, type Sql, sql } from '../../connectors/database/sql';
import { requireColumn } from '../../model/column';

export type TextCells = Record<string, string | null>;

/** A table of settings that is read as text, in pages by a whole-number key. */
export class KeyedTable {
  readonly name: string;
  readonly columns: string[];
  /** As the catalogue spells it. */
  readonly key: string;

  constructor(
    private readonly database: Database,
    private readonly info: TableInfo,
    key: string,
  ) {
    this.name = quoteTable(database.dialect, info.name);
    this.columns = info.columns.map(({ name }) => name);
    this.key = requireColumn(info.columns, key, `The control table ${this.name}`).name;
  }

  /** Each page starts after a key, so rows that come or go meanwhile make no other row repeat or vanish. */
  async page(limit: number, after?: string): Promise<{ rows: TextCells[]; next?: string }> {
    const where = after === undefined ? '' : sql`WHERE ${this.quote(this.key)} > CAST(${bound(after)} AS bigint)`;
    const first =
      this.database.dialect.name === 'sqlserver'
        ? `OFFSET 0 ROWS FETCH NEXT ${limit + 1} ROWS ONLY`
        : `LIMIT ${limit + 1}`;
    const found = await readCells(this.database, this.info, sql`${where} ORDER BY ${this.quote(this.key)} ${first}`);
    const rows = found.slice(0, limit);
    return { rows, next: found.length > limit ? (rows.at(-1)?.[this.key] ?? undefined) : undefined };
  }

  async find(column: string, value: string): Promise<TextCells | undefined> {
    return (await readCells(this.database, this.info, sql`WHERE ${this.quote(column)} = ${bound(value)}`))[0];
  }

  /** Runs in one transaction, after any other change that Penstock is making to this table. */
  change<T>(action: (session: Session) => Promise<T>): Promise<T> {
    return this.database.transaction({ lock: this.name }, action);
  }

  quote(column: string): string {
    return this.database.dialect.quoteName(column);
  }
}

/** Every column of the rows that `clauses` choose, as text. */
export async function readCells(database: Database, info: TableInfo, clauses: Sql = ''): Promise<TextCells[]> {
  const { dialect } = database;
  const names = info.columns.map(({ name }) => name);
  const list = names.map((name) => dialect.quoteName(name)).join(', ');
  const select = sql`SELECT ${list} FROM ${quoteTable(dialect, info.name)} ${clauses}`;
  const rows = await database.session({ purpose: 'read' }, (session) => session.query(select));
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at] ?? null])));
}
