import type { Expression } from './ast';
import { refuse } from './refusal';
import { lookUp, missingColumn, qualifies, sameName, type Scope, scopeOf } from './scope';
import { typeName } from './types';
import { fieldOf } from './value';

/** The columns of `*`, `table.*` or `struct.*`, less those after EXCEPT. */
export function expandStar({ path, except }: Extract<Expression, { kind: 'star' }>, scope: Scope): Scope {
  const all =
    path.length === 0 ? { ...scope, columns: scope.columns.filter((column) => !column.hidden) } : within(path, scope);
  for (const name of except) {
    if (all.open.length === 0 && !all.columns.some((column) => sameName(name, column.name))) missingColumn(all, [name]);
  }
  return { ...all, columns: all.columns.filter((column) => !except.some((name) => sameName(name, column.name))) };
}

function within(path: string[], scope: Scope): Scope {
  const columns = scope.columns.filter((column) => qualifies(path, column.qualifier));
  const open = scope.open.filter((table) => qualifies(path, table.qualifier));
  if (columns.length + open.length > 0) return { columns, open };
  const { sql, type, sources } = lookUp(scope, path) ?? missingColumn(scope, path);
  if (type.kind === 'unknown') return { columns: [], open: [{ qualifier: [], table: sources[0]?.table }] };
  if (type.kind !== 'struct') refuse(`${path.join('.')}.* needs a table or a struct, not ${typeName(type)}.`);
  return scopeOf(type.fields.map((field) => ({ ...fieldOf(sql, field), name: field.name, sources })));
}
