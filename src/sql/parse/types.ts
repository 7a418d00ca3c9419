import type { Cursor } from './cursor';
import { TIME_UNIT } from './keywords';

/** Passes over a data type, however it nests. */
export function skipType(c: Cursor): void {
  const [name] = c.path();
  c.takeAny('precision', 'varying');
  if (name === 'interval') skipTimeUnits(c);
  if (c.is('<') && (name === 'array' || name === 'map' || name === 'struct')) skipAngles(c);
  c.skipBrackets();
  if (!c.take('with', 'time', 'zone')) c.take('without', 'time', 'zone');
  while (c.take('[')) {
    if (c.peek().kind === 'number') c.next();
    c.expect(']');
  }
}

/** Reads `STRUCT<a: INT>` or `STRUCT(a INT)`, and gives the names of its fields. */
export function readStructFields(c: Cursor): string[] {
  c.expect('struct');
  const closer = c.takeAny('<', '(') === '<' ? '>' : ')';
  const names = c.list(() => {
    const name = c.name();
    c.take(':');
    skipType(c);
    c.skipUntil(() => c.isAny(',', closer));
    return name;
  });
  c.expect(closer);
  return names;
}

/** Passes over `DAY` or `DAY TO SECOND`. */
export function skipTimeUnits(c: Cursor): boolean {
  if (!TIME_UNIT.test(c.peek().key)) return false;
  c.next();
  if (c.take('to')) c.name();
  return true;
}

function skipAngles(c: Cursor): void {
  let depth = 0;
  do {
    if (c.peek().kind === 'end') c.fail('>');
    const { key } = c.next();
    if (key === '<') depth++;
    else if (key === '>') depth--;
  } while (depth > 0);
}
