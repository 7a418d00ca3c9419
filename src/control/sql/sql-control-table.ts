import type { Session } from '../../connectors/database/driver';
import { bound, joinSql, type Sql, sql } from '../../connectors/database/sql';
import type { ControlRow, ControlTable } from '../control-table';
import type { KeyedTable, TextCells } from './keyed-table';
import { toControlRow, toTextCells } from './row-cells';

/** SQL Server takes at most 2,098 in one statement. */
const MAX_VALUES = 2000;

const listOf = (values: readonly (string | null)[]): Sql => sql`(${joinSql(values.map(bound), ', ')})`;

function inGroups<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** Penstock's own control table in a database. The database numbers the rows, so a plain INSERT adds an object. */
export function sqlControlTable(table: KeyedTable): ControlTable {
  async function existing(session: Session, rows: readonly ControlRow[]): Promise<Set<unknown>> {
    const found = new Set<unknown>();
    for (const group of inGroups(rows, MAX_VALUES)) {
      const select = sql`SELECT id FROM ${table.name} WHERE id IN ${listOf(group.map(({ id }) => id))}`;
      for (const [id] of await session.query(select)) found.add(id);
    }
    return found;
  }

  async function insert(session: Session, rows: readonly TextCells[]): Promise<void> {
    const columns = Object.keys(rows[0] ?? {}).filter((column) => rows.some((row) => row[column] !== null));
    for (const group of inGroups(rows, Math.floor(MAX_VALUES / Math.max(columns.length, 2)))) {
      const values = group.map((row) => listOf(columns.map((column) => row[column] ?? null)));
      const names = columns.map((column) => table.quote(column)).join(', ');
      await session.run(sql`INSERT INTO ${table.name} (${names}) VALUES ${joinSql(values, ', ')}`);
    }
  }

  function update(session: Session, { id = null, ...cells }: TextCells): Promise<number> {
    const set = Object.entries(cells).map(([column, text]) => sql`${table.quote(column)} = ${bound(text)}`);
    return session.run(sql`UPDATE ${table.name} SET ${joinSql(set, ', ')} WHERE id = ${bound(id)}`);
  }

  return {
    async page(limit, from) {
      const { rows, next } = await table.page(limit, from);
      return { rows: rows.map(toControlRow), next };
    },
    async get(id) {
      const cells = await table.find('id', id);
      return cells && toControlRow(cells);
    },
    put: (rows) =>
      table.change(async (session) => {
        const known = await existing(session, rows);
        const cells = rows.toSorted((a, b) => a.position - b.position).map((row) => toTextCells(row, table.columns));
        for (const row of cells.filter(({ id }) => known.has(id))) await update(session, row);
        await insert(
          session,
          cells.filter(({ id }) => !known.has(id)),
        );
      }),
    remove: (ids) =>
      table.change(async (session) => {
        for (const group of inGroups(ids, MAX_VALUES)) {
          await session.run(sql`DELETE FROM ${table.name} WHERE id IN ${listOf(group)}`);
        }
      }),
  };
}
