import { quoteText } from '../../../duck/quote';
import { refuse, unsupported } from '../refusal';
import { arrayOf, T } from '../types';
import { fill, typed, type Value } from '../value';
import { custom, type Library } from './define';

const POSIX_CLASSES = /^\\p\{(Alpha|Digit|Alnum|Upper|Lower|Punct|Space|Blank|Cntrl|XDigit|Print|Graph|ASCII)\}$/;
const JAVA_ONLY = /^(\(\?(<?[=!]|>)|\\[1-9kGZRhH]|[*+?}]\+|&&)$/;

/** A Java regular expression for RE2, which has no lookaround, back references or possessive quantifiers. */
export function regex({ sql, literal }: Value): string {
  if (literal === undefined) return sql;
  let inClass = false;
  const pieces = /\\p\{\w+\}|\\u[\da-fA-F]{4}|\\[\s\S]|\(\?(?:<?[=!]|>|<)|[*+?}]\+|&&|[[\]]/g;
  const rewritten = literal.replace(pieces, (piece) => {
    if (piece === '[' || piece === ']') inClass = piece === '[';
    if (JAVA_ONLY.test(piece) && inClass === (piece === '&&'))
      unsupported(`"${piece}" is not supported in a regular expression.`);
    const posix = POSIX_CLASSES.exec(piece)?.[1]?.toLowerCase();
    if (posix) return inClass ? `[:${posix}:]` : `[[:${posix}:]]`;
    if (piece === '(?<' && !inClass) return '(?P<';
    return piece.length === 6 && piece.startsWith('\\u') ? `\\x{${piece.slice(2)}}` : piece;
  });
  return quoteText(rewritten);
}

/** Java writes a group as $1 and RE2 as \1. Text from a column is taken as it is. */
function replacement({ sql, literal }: Value): string {
  if (literal === undefined) return String.raw`replace(${sql}, '\', '\\')`;
  const rewrite = (_all: string, group?: string, escaped = '') =>
    group ? `\\${group}` : escaped.replace('\\', '\\\\');
  return quoteText(literal.replace(/\$(\d)|\\([\s\S]?)/g, rewrite));
}

const like = (operator: string) =>
  custom("string, string, string!='\\'", ([text, pattern, escape]) => {
    const escapes = pattern.literal?.includes(escape.literal ?? '') ?? true;
    return typed(`${text.sql} ${operator} ${pattern.sql}${escapes ? ` ESCAPE ${escape.sql}` : ''}`, T.boolean);
  });

function group(index: Value): number {
  const number = Number(index.literal);
  return Number.isInteger(number) && number >= 0 && number <= 9 ? number : refuse('A group is a number from 0 to 9.');
}

const URL_PARTS = new Map([
  ['PROTOCOL', '^([A-Za-z][\\w+.-]*):'],
  ['HOST', '^(?:[\\w+.-]+:)?//(?:[^/?#@]*@)?([^/?#:]+)'],
  ['PATH', '^(?:[\\w+.-]+:)?(?://[^/?#]*)?([^?#]*)'],
  ['QUERY', '^[^?#]*\\?([^#]*)'],
  ['REF', '#(.*)'],
]);

const parseUrl = custom('string, string!, string!?', ([url, { literal: part = '' }, { literal: key }]) => {
  const whole =
    URL_PARTS.get(part) ?? unsupported(`The part of a URL must be one of ${[...URL_PARTS.keys()].join(', ')}.`);
  const pattern = part === 'QUERY' && key !== undefined ? `^[^?#]*\\?(?:[^#]*?&)??\\Q${key}\\E=([^&#]*)` : whole;
  const template = "CASE WHEN NOT contains($1, ' ') THEN regexp_extract_all($1, $2, 1)[1] END";
  return typed(fill(template, url.sql, quoteText(pattern)), T.string);
});

export const patternFunctions: Library = {
  parse_url: parseUrl,
  like: like('LIKE'),
  ilike: like('ILIKE'),
  'rlike regexp regexp_like': custom('string, string', ([text, pattern]) =>
    typed(`regexp_matches(${text.sql}, ${regex(pattern)})`, T.boolean),
  ),
  regexp_replace: custom('string, string, string', ([text, pattern, by]) =>
    typed(`regexp_replace(${text.sql}, ${regex(pattern)}, ${replacement(by)}, 'g')`, T.string),
  ),
  regexp_extract: custom('string, string, int!=1', ([text, pattern, index]) =>
    typed(`regexp_extract(${text.sql}, ${regex(pattern)}, ${group(index)})`, T.string),
  ),
  regexp_extract_all: custom('string, string, int!=1', ([text, pattern, index]) =>
    typed(
      `list_transform(regexp_extract_all(${text.sql}, ${regex(pattern)}, ${group(index)}), lambda __m: coalesce(__m, ''))`,
      arrayOf(T.string),
    ),
  ),
  regexp_count: custom('string, string', ([text, pattern]) =>
    typed(`len(regexp_extract_all(${text.sql}, ${regex(pattern)}))`, T.int),
  ),
  regexp_substr: custom('string, string', ([text, pattern]) =>
    typed(`nullif(regexp_extract(${text.sql}, ${regex(pattern)}), '')`, T.string),
  ),
  split: custom('string, string, int!=-1', ([text, pattern, { literal }]) => {
    const limit = Number(literal);
    const parts = 'string_split_regex($1, $2)';
    const restFrom = `coalesce(list_sum(list_transform(${parts}[:${limit - 1}] || regexp_extract_all($1, $2)[:${limit - 1}], lambda __p: length(__p))), 0)`;
    const limited = `CASE WHEN len(${parts}) > ${limit} THEN ${parts}[:${limit - 1}] || [substring($1, CAST(${restFrom} AS BIGINT) + 1)] ELSE ${parts} END`;
    return typed(
      fill(`CASE WHEN $2 IS NOT NULL THEN ${limit > 0 ? limited : parts} END`, text.sql, regex(pattern)),
      arrayOf(T.string),
    );
  }),
};
