import { configError } from '../../model/failure';
import { didYouMean } from '../../model/nearest';
import type { Comparison, Dialect } from './dialect';
import { isCode, type Token, tokenize } from './lexer';
import { joinSql, type Sql } from './sql';

type MarkerDialect = Pick<Dialect, 'lexis' | 'parameter' | 'compareToParameter'>;

/**
 * A user's query or filter, fit to be embedded: without the semicolons and comments around it, and with each
 * `@Name` that names one of `parameters` bound. `setting` names it in a message.
 */
export function userSql(
  text: string,
  setting: string,
  dialect: MarkerDialect,
  parameters: Readonly<Record<string, string>> = {},
): Sql {
  const all = tokenize(text, dialect.lexis);
  const matters = (token: Token) => isCode(token) && token.text !== ';';
  const tokens = all.slice(Math.max(0, all.findIndex(matters)), all.findLastIndex(matters) + 1);
  if (tokens.length === 0) throw configError('INVALID', `${setting} holds no SQL.`);
  if (tokens.some((token) => token.text === ';')) {
    throw configError('INVALID', `${setting} holds several statements. Give one, or put the others in a view.`);
  }
  const values = new Map(Object.entries(parameters).map(([name, value]) => [`@${name.toLowerCase()}`, value]));
  const code = tokens.filter(isCode);
  const parts: Sql[] = [];
  let done = code[0]?.start ?? 0;
  for (const [at, marker] of code.entries()) {
    if (marker.kind !== 'marker') continue;
    const value = values.get(marker.text.toLowerCase());
    if (value === undefined && /^@(window|slice)(start|end)$/i.test(marker.text)) {
      throw configError(
        'INVALID',
        `${setting} uses ${marker.text}, which has a value only in an object with \`slices\`.`,
      );
    }
    if (value === undefined) continue;
    const found = comparisonEndingAt(code, at);
    const whole = found && dialect.compareToParameter?.(found.column, found.is, value);
    parts.push(text.slice(done, found && whole ? found.start : marker.start), whole ?? dialect.parameter(value));
    done = endOf(marker);
  }
  refuseUnbound(code, setting, dialect, parameters);
  return joinSql([...parts, text.slice(done, endOf(code.at(-1)))], '');
}

/** SQLite and MySQL read a misspelt marker as NULL, and would quietly give no rows. */
function refuseUnbound(code: Token[], setting: string, { lexis }: MarkerDialect, parameters: object): void {
  const known = Object.keys(parameters).map((name) => `@${name}`);
  const isAssigned = (_token: Token, at: number) => code[at + 1]?.text === ':' && code[at + 2]?.text === '=';
  const valued = new Set(
    [...known, ...code.filter(isAssigned).map(({ text }) => text)].map((name) => name.toLowerCase()),
  );
  for (const [at, token] of code.entries()) {
    const { text } = token;
    if (!lexis.nullMarkers?.includes(text.charAt(0)) || text.startsWith('@@') || valued.has(text.toLowerCase()))
      continue;
    const next = code[at + 1];
    const name = next?.kind === 'word' && next.start === endOf(token) ? text + next.text : text;
    const advice = didYouMean(`@${name.slice(1)}`, known) || ' Write the value itself.';
    throw configError('INVALID', `${setting} uses the parameter ${name}, which has no value.${advice}`);
  }
}

const endOf = (token: Token | undefined): number => (token ? token.start + token.text.length : 0);

/** Where the marker `code[at]` ends a whole condition of the form `column >= @Name`. */
function comparisonEndingAt(code: Token[], at: number): { start: number; column: string; is: Comparison } | undefined {
  const textOf = (from: number, to: number) => code.slice(from, to).reduce((all, token) => all + token.text, '');
  const isName = (token?: Token) => token?.kind === 'word' || (token?.kind === 'quoted' && !token.text.startsWith("'"));
  const operator = /^[<>]=$/.test(textOf(at - 2, at)) ? at - 2 : at - 1;
  const is = textOf(operator, at);
  let first = operator - 1;
  while (code[first - 1]?.text === '.' && isName(code[first - 2])) first -= 2;
  const opens = /^(where|and|or|on|when|having|\(|)$/i.test(code[first - 1]?.text ?? '');
  const closes = code[at + 1]?.kind !== 'symbol' || code[at + 1]?.text === ')';
  const start = code[first]?.start;
  if (start === undefined || !/^([<>]=?|=)$/.test(is) || !isName(code[operator - 1]) || !opens || !closes)
    return undefined;
  return { start, column: textOf(first, operator), is: is as Comparison };
}
