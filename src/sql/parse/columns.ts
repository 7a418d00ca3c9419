import type { Cursor } from './cursor';
import { TSQL_STATEMENT_STARTS } from './keywords';
import { readValue } from './select-list';
import type { ColumnDefinition } from './syntax';
import { readStructFields, skipType, startsStruct } from './types';

/** A bracketed list of columns and constraints. With `typedOnly`, names without a type are left out. */
export function readColumns(c: Cursor, typedOnly = false): ColumnDefinition[] {
  return c.inBrackets(() =>
    c
      .list(() => {
        const isLeftOut = c.is(')') || (typedOnly && !c.isName(1));
        return readColumn(c, isLeftOut);
      })
      .flat(),
  );
}

function startsConstraint(c: Cursor): boolean {
  if (c.is('constraint') || c.is('primary', 'key') || c.is('foreign', 'key') || c.is('period', 'for')) return true;
  return c.isTsql ? c.isAny('unique', 'check', 'index', 'default') : c.is('unique', '(') || c.is('check', '(');
}

export function readColumn(c: Cursor, isLeftOut = false): ColumnDefinition[] {
  const ends = () => c.isAny(',', ')') || startsNextStatement(c);
  if (isLeftOut || startsConstraint(c)) {
    c.skipUntil(ends);
    return [];
  }
  const column: ColumnDefinition = { name: c.name() };
  if (c.isTsql && ['rowversion', 'timestamp'].includes(c.peek().value)) column.isAutomatic = true;
  if (startsStruct(c)) column.fields = readStructFields(c);
  else if (c.isName() && !c.isAny('as', 'generated', 'comment')) skipType(c);
  for (;;) {
    c.skipUntil(() => c.isAny('as', 'identity', 'hidden') || ends());
    const word = c.takeAny('as', 'identity', 'hidden');
    if (!word) return [column];
    // Spark's generated columns keep their place in an INSERT.
    if (c.dialect !== 'spark') column.isAutomatic = true;
    if (word === 'as' && !c.isAny('identity', 'row', 'transaction_id', 'sequence_number'))
      column.computed = readValue(c);
  }
}

/** Whether a T-SQL definition has ended without a semicolon. A key's `ON DELETE SET NULL` does not end it. */
export function startsNextStatement(c: Cursor): boolean {
  if (!c.isTsql || c.is('with') || !TSQL_STATEMENT_STARTS.has(c.peek().key)) return false;
  const isKeyAction = c.peek(c.is('set') ? -2 : -1).key === 'on' && c.isAny('update', 'delete', 'set');
  return !isKeyAction && c.peek(-1).key !== 'row';
}
