import { configError } from '../../model/failure';
import type { Dialect } from './dialect';
import { isCode, type Token, tokenize } from './lexer';
import { partsOf, type Sql } from './sql';

/**
 * A user's query or filter, fit to be embedded: without the semicolons and comments around it, and with each
 * `@Name` that names one of `parameters` bound. `setting` names it in a message.
 */
export function userSql(
  text: string,
  setting: string,
  dialect: Pick<Dialect, 'lexis' | 'parameter'>,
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
  const parts: ReturnType<typeof partsOf>[number][] = [];
  let plain = '';
  for (const { kind, text } of tokens) {
    const value = kind === 'marker' ? values.get(text.toLowerCase()) : undefined;
    if (value !== undefined) {
      parts.push(plain, ...partsOf(dialect.parameter(value)));
      plain = '';
    } else if (kind === 'marker' && /^@(window|slice)(start|end)$/i.test(text)) {
      // SQLite and MySQL would read it as NULL, and quietly give no rows.
      throw configError('INVALID', `${setting} uses ${text}, which has a value only in an object with \`slices\`.`);
    } else plain += text;
  }
  return [...parts, plain];
}
