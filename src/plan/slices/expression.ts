import { configError } from '../../model/failure';
import { didYouMean } from '../../model/nearest';
import { parseTime } from '../../model/time';
import type { Clock } from './clock';
import { DATE_FUNCTIONS, type ValueType } from './date-functions';

const TOKEN = /\s*([A-Za-z][\w.]*|\d+|'[^']*'|\S)/y;
const MAX_DEPTH = 20;

export interface Window {
  start: number;
  end: number;
  clock: Clock;
}

export interface Expression {
  type: ValueType;
  value(window: Window): number;
}

/** Compiles one of Data Factory's expressions over SliceStart and SliceEnd. Names may be in any letter case. */
export function compileExpression(text: string): Expression {
  const tokens = [...text.replace(/^\s*\$\$/, '').matchAll(new RegExp(TOKEN, 'gy'))].map(([, token]) => token);
  const refuse = (why: string) => configError('BAD_EXPRESSION', `In "${text}", ${why}`);
  function expect(wanted: string): void {
    const found = tokens.shift();
    if (found !== wanted) throw refuse(`"${wanted}" is missing ${found ? `before "${found}"` : 'at the end'}.`);
  }

  function operand(depth: number): Expression {
    const token = tokens.shift();
    if (token === undefined) throw refuse('a value is missing at the end.');
    if (depth > MAX_DEPTH) throw refuse(`values are nested more than ${MAX_DEPTH} deep.`);
    if (/^\d/.test(token)) return { type: 'number', value: () => Number(token) };
    if (/^(slice|window)start$/i.test(token)) return { type: 'time', value: ({ start }) => start };
    if (/^(slice|window)end$/i.test(token)) return { type: 'time', value: ({ end }) => end };
    if (token !== '-') return call(token, depth);
    const negated = typed(operand(depth + 1), 'number', '"-"');
    return { type: 'number', value: (window) => -negated.value(window) };
  }

  function call(token: string, depth: number): Expression {
    const [name, called] =
      Object.entries(DATE_FUNCTIONS).find(([key]) => key.toLowerCase() === token.toLowerCase()) ?? [];
    if (!name || !called) {
      const hint = didYouMean(token, ['SliceStart', 'SliceEnd', ...Object.keys(DATE_FUNCTIONS)]);
      throw refuse(`"${token}" is not a known name.${hint}`);
    }
    if (name === 'DateTime.From' && tokens[1]?.startsWith("'")) return literalTime();
    const [first, second] = called.takes.map((type, at) => {
      expect(at === 0 ? '(' : ',');
      return typed(operand(depth + 1), type, name);
    });
    expect(')');
    return {
      type: called.gives,
      value: (window) => called.apply(window.clock, first?.value(window) ?? 0, second?.value(window) ?? 0),
    };
  }

  function literalTime(): Expression {
    expect('(');
    const time = parseTime(tokens.shift()?.slice(1, -1) ?? '');
    if (time === undefined) throw refuse('DateTime.From needs an ISO 8601 time.');
    expect(')');
    return { type: 'time', value: () => time };
  }

  function typed(expression: Expression, type: ValueType, user: string): Expression {
    if (expression.type !== type) throw refuse(`${user} is given a ${expression.type} where it needs a ${type}.`);
    return expression;
  }

  const whole = operand(0);
  if (tokens.length > 0) throw refuse(`"${tokens[0]}" is not expected.`);
  return whole;
}
