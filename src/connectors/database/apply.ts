import type { WriteMode } from '../sink';
import { conditionSql, whereSql } from './conditions';
import { type Dialect, quoteTable } from './dialect';
import type { Session, TableInfo } from './driver';
import { sql } from './sql';
import { DELETED, type Pair, pairNamed, type StagedRows } from './staged-rows';

type Upsert = Extract<WriteMode, { kind: 'upsert' }>;

/** Moves staged rows, if there are any, into the target. */
export async function applyMode(
  dialect: Dialect,
  session: Session,
  target: TableInfo,
  mode: WriteMode,
  rows: StagedRows | undefined,
): Promise<void> {
  // DELETE, unlike TRUNCATE, rolls back everywhere and lets readers see the old rows until the commit.
  if (mode.kind === 'replace' || mode.kind === 'replaceWhere') {
    const where = mode.kind === 'replace' ? [] : mode.where.map((one) => conditionSql(dialect, one, target.columns));
    await session.run(sql`DELETE FROM ${quoteTable(dialect, target.name)}${whereSql(where)}`);
  }
  if (!rows) return;
  const statements =
    mode.kind === 'upsert'
      ? upsertStatements(dialect, target, mode, rows, await hasRepeatedKeys(session, mode, rows))
      : [insert(dialect, target, rows, `SELECT ${rows.pairs.map(({ value }) => value).join(', ')} FROM ${rows.from}`)];
  for (const statement of statements) await session.run(statement);
}

function insert(dialect: Dialect, target: TableInfo, { pairs }: StagedRows, select: string): string {
  return dialect.insertSelect(
    target.name,
    pairs.map(({ into }) => into),
    select,
  );
}

const keyValues = ({ keys }: Upsert, rows: StagedRows) => keys.map((key) => pairNamed(rows, key, 'load.keys').value);

/** Ranking sorts whole rows for each statement, so it is worth asking whether it is needed. */
async function hasRepeatedKeys(session: Session, mode: Upsert, rows: StagedRows): Promise<boolean> {
  const repeats = `SELECT 1 AS n FROM ${rows.from} GROUP BY ${keyValues(mode, rows).join(', ')} HAVING COUNT(*) > 1`;
  const [row] = await session.query(`SELECT CASE WHEN EXISTS (${repeats}) THEN 1 ELSE 0 END`);
  return row?.[0] === '1';
}

/** Numbers the rows of each key from the winner down. NULL loses, and of rows that tie the last one staged wins. */
function rank(dialect: Dialect, mode: Upsert, rows: StagedRows): string {
  const order = (mode.orderBy ?? []).map((name) => {
    const { column, staged } = pairNamed(rows, name, 'load.watermark');
    const native = { dialect: dialect.name, type: dialect.stagingType(column) };
    const value = dialect.comparable?.({ ...column, native }, staged) ?? staged;
    return `CASE WHEN ${staged} IS NULL THEN 1 ELSE 0 END, ${value} DESC`;
  });
  order.push(...rows.place.map((place) => `${place} DESC`));
  return `ROW_NUMBER() OVER (PARTITION BY ${keyValues(mode, rows).join(', ')} ORDER BY ${order.join(', ')})`;
}

/** UPDATE and INSERT rather than MERGE: every database has them, and they need no unique index. */
function upsertStatements(
  dialect: Dialect,
  target: TableInfo,
  mode: Upsert,
  rows: StagedRows,
  isRanked: boolean,
): string[] {
  const quoted = (pair: Pair) => dialect.quoteName(pair.into.name);
  const items = [
    ...rows.pairs.map((pair) => `${pair.value} AS ${quoted(pair)}`),
    `r.${DELETED}`,
    `${isRanked ? rank(dialect, mode, rows) : 1} AS penstock_rank`,
  ];
  const winners = (deleted: 0 | 1) => `(SELECT * FROM (SELECT ${items.join(', ')} FROM ${rows.from}) AS w
    WHERE penstock_rank = 1 AND ${DELETED} = ${deleted})`;
  const keys = mode.keys.map((key) => pairNamed(rows, key, 'load.keys'));
  const on = keys.map((key) => `t.${quoted(key)} = s.${quoted(key)}`).join(' AND ');
  const set = rows.pairs
    .filter((pair) => !keys.includes(pair) && pair.into.generated === undefined)
    .map((pair) => [quoted(pair), `s.${quoted(pair)}`] as const);
  const unmatched = `SELECT ${rows.pairs.map((pair) => `s.${quoted(pair)}`).join(', ')} FROM ${winners(0)} AS s
    LEFT JOIN ${quoteTable(dialect, target.name)} AS t ON ${on}
    WHERE ${keys.map((key) => `t.${quoted(key)} IS NULL`).join(' AND ')}`;
  return [
    ...(mode.deleteMarker === undefined ? [] : [dialect.deleteMatching(target.name, winners(1), on)]),
    ...(set.length > 0 ? [dialect.updateFrom(target.name, winners(0), on, set)] : []),
    insert(dialect, target, rows, unmatched),
  ];
}
