import { type Role, ROLES } from '../../model/lineage-words';
import type { Item } from '../../sql/parse/syntax';
import { type ColumnName, isIndirectRole, type ProblemCode } from '../lineage';

/** A table's column that a value comes from. `step` is the expression that best shows how. */
export interface Origin extends ColumnName {
  role: Role;
  step?: Item;
  /** Set while the value is a struct, or an array of structs, whose fields are known. */
  fields?: string[];
}

/** Something that could not be resolved. It becomes a problem only if it reaches a column that is written. */
export interface Doubt {
  code: ProblemCode;
  message: string;
  line?: number;
  missing?: string;
}

/** All that a value comes from. */
export type Value = readonly (Origin | Doubt)[];

export const isDoubt = (part: Origin | Doubt): part is Doubt => 'code' in part;

export const doubt = (code: ProblemCode, message: string): Value => [{ code, message }];

export const origin = (table: string, column: string): Value => [{ table, column, role: 'identity' }];

const isIndirect = (part: Origin | Doubt): boolean => !isDoubt(part) && isIndirectRole(part.role);

/** Each origin once. A column that both supplies and chooses a value counts as supplying it. */
export function merge(values: readonly Value[]): Value {
  const filled = values.filter((value) => value.length > 0);
  if (filled.length <= 1) return filled[0] ?? [];
  const parts = new Map<string, Origin | Doubt>();
  for (const part of filled.flat()) {
    const key = isDoubt(part) ? part.message : `${part.table}\0${part.column}`;
    const earlier = parts.get(key);
    if (!earlier || (isIndirect(earlier) && !isIndirect(part))) parts.set(key, part);
  }
  return [...parts.values()];
}

/** The value after it has passed through something of this role. */
export function through(role: Role, value: Value): Value {
  return value.map((part) => {
    if (isDoubt(part)) return part;
    return { ...part, role: ROLES.indexOf(part.role) >= ROLES.indexOf(role) ? part.role : role, fields: undefined };
  });
}

/** Marks a value with the item that gave it. An item that only passes on a computed value leaves that one's mark. */
export function stamp(value: Value, step: Item): Value {
  const passesOn = step.expression.kind === 'column' || step.expression.kind === 'star';
  return value.map((part) => {
    if (isDoubt(part)) return part.line === undefined ? { ...part, line: step.line } : part;
    return passesOn && part.step && part.role !== 'identity' ? part : { ...part, step };
  });
}
