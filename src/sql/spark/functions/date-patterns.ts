import { quoteText } from '../../../duck/quote';
import { escapeRegExp } from '../../../model/text';
import { unsupported } from '../refusal';
import { fill, share } from '../value';

/** For each run of pattern letters: DuckDB's format, and the text that it may match when parsing. */
const FIELDS: Record<string, [format: string, matches?: string]> = {
  yyyy: ['%Y', '\\d{4}'],
  y: ['%Y', '\\d{4}'],
  yy: ['%y', '\\d\\d'],
  MMMM: ['%B', '[A-Za-z]+'],
  MMM: ['%b', '[A-Za-z]{3}'],
  MM: ['%m', '\\d\\d'],
  M: ['%-m', '\\d\\d?'],
  dd: ['%d', '\\d\\d'],
  d: ['%-d', '\\d\\d?'],
  DDD: ['%j', '\\d{3}'],
  D: ['%-j', '\\d{1,3}'],
  HH: ['%H', '\\d\\d'],
  H: ['%-H', '\\d\\d?'],
  hh: ['%I', '\\d\\d'],
  h: ['%-I', '\\d\\d?'],
  mm: ['%M', '\\d\\d'],
  m: ['%-M', '\\d\\d?'],
  ss: ['%S', '\\d\\d'],
  s: ['%-S', '\\d\\d?'],
  a: ['%p', '[AaPp][Mm]'],
  EEEE: ['%A'],
  EEE: ['%a'],
  EE: ['%a'],
  E: ['%a'],
};

/** For each zone pattern: how it writes UTC, and the text that it may match. */
const ZONES: Record<string, [utc: string, matches: string]> = {
  X: ['Z', '(?:Z|[+-]\\d\\d(?:\\d\\d)?)'],
  XX: ['Z', '(?:Z|[+-]\\d{4})'],
  XXX: ['Z', '(?:Z|[+-]\\d\\d:\\d\\d)'],
  xxx: ['+00:00', '[+-]\\d\\d:\\d\\d'],
  Z: ['+0000', '[+-]\\d{4}'],
};

type Piece = { letters: string } | { text: string };

function piecesOf(pattern: string): Piece[] {
  return [...pattern.matchAll(/'((?:[^']|'')*)'|([A-Za-z])\2*|[\s\S]/g)].map(([all, quoted, letter]) => {
    if (quoted !== undefined) return { text: quoted.replaceAll("''", "'") || "'" };
    return letter !== undefined || "[]{}#'".includes(all) ? { letters: all } : { text: all };
  });
}

const isFraction = (letters: string) => /^S{1,9}$/.test(letters);
const refuseLetters = (letters: string, use: string) =>
  unsupported(`"${letters}" is not supported in a pattern for ${use} dates.`);

/** Writes a TIMESTAMP in UTC by a Java pattern. */
export function formatTime(time: string, pattern: string): string {
  return share([time], (value) => {
    const strftime = (format: string) => `strftime(${value}, ${quoteText(format)})`;
    const parts: string[] = [];
    let format = '';
    for (const piece of piecesOf(pattern)) {
      if ('text' in piece) format += piece.text.replaceAll('%', '%%');
      else if (isFraction(piece.letters) || piece.letters === 'Q') {
        const computed =
          piece.letters === 'Q'
            ? `CAST(quarter(${value}) AS VARCHAR)`
            : `left(${strftime('%f000')}, ${piece.letters.length})`;
        parts.push(...(format === '' ? [] : [strftime(format)]), computed);
        format = '';
      } else format += (FIELDS[piece.letters] ?? ZONES[piece.letters] ?? refuseLetters(piece.letters, 'writing'))[0];
    }
    return `(${[...parts, ...(format === '' ? [] : [strftime(format)])].join(' || ') || `left(${strftime('%Y')}, 0)`})`;
  });
}

/** Reads text by a Java pattern, as a TIMESTAMP WITH TIME ZONE. Text that does not match it exactly is NULL. */
export function parseTime(text: string, pattern: string): string {
  const pieces = piecesOf(pattern).map((piece): [format: string, matches: string] => {
    if ('text' in piece) return [piece.text.replaceAll('%', '%%'), escapeRegExp(piece.text)];
    const { letters } = piece;
    if (isFraction(letters)) return ['%n', `\\d{1,${letters.length}}`];
    const zone = ZONES[letters];
    const [format, matches] = zone ? ['%z', zone[1]] : (FIELDS[letters] ?? ['']);
    return [format, matches ?? refuseLetters(letters, 'reading')];
  });
  const has = (...formats: string[]) => pieces.some(([format]) => formats.includes(format));
  const format = pieces.map(([part]) => part).join('');
  // Spark's missing year is 1970 and its two-digit years are all after 2000; DuckDB's are 1900, and from 1969.
  const [yearText, yearFormat] = has('%Y', '%y') ? ['', ''] : ['1970 ', '%Y '];
  const input = `'${yearText}' || ${has('%z') ? "regexp_replace($1, 'Z$', '+00')" : '$1'}`;
  const guard = quoteText(pieces.map(([, matches]) => matches).join(''));
  const parsed = share([text], (value) => {
    const read = `try_strptime(${fill(input, value)}, ${quoteText(yearFormat + format)})`;
    return `CASE WHEN regexp_full_match(${value}, ${guard}) THEN CAST(CAST(${read} AS ${has('%z') ? 'TIMESTAMPTZ' : 'TIMESTAMP'}) AS TIMESTAMPTZ) END`;
  });
  return has('%y') ? fill('CASE WHEN year($1) < 2000 THEN $1 + INTERVAL 100 YEAR ELSE $1 END', parsed) : parsed;
}
