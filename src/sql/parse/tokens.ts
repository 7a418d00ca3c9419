import type { Dialect } from '../../model/lineage-words';

/** `end` is a semicolon, a GO or the end of the text. `unclosed` is a quote or comment that never ends. */
export type TokenKind = 'word' | 'quoted' | 'string' | 'number' | 'variable' | 'symbol' | 'end' | 'unclosed';

export interface Token {
  kind: TokenKind;
  /** A name in lower case, or a string's content, without quotes. */
  value: string;
  /** What keywords and symbols are compared with. Empty for other tokens. */
  key: string;
  start: number;
  end: number;
  line: number;
  /** For an opening bracket, the index of the token that closes it. */
  closer?: number;
}

type Rule = readonly [kind: TokenKind | 'blank', pattern: RegExp];

const rule = (kind: Rule[0], ...patterns: RegExp[]): Rule => [
  kind,
  new RegExp(patterns.map((pattern) => pattern.source).join('|'), 'iuy'),
];

/** Text that a template or a script fills in: `{name}`, `${name}`, `$(name)` or `{{ name }}`. */
export const PLACEHOLDER = /\{\{[^{}\n]{1,200}\}\}|\$\{[^{}\n]{1,200}\}|\$\(\w+\)|\{[a-z_][\w.'"[\]()]{0,200}\}/iu;

const wordOf = (first: string, rest: string): RegExp =>
  new RegExp(`(?:[${first}]|${PLACEHOLDER.source})(?:${PLACEHOLDER.source}|[${rest}])*`, 'u');

const LETTER = '\\p{L}_';
const LETTER_OR_DIGIT = '\\p{L}\\p{M}\\p{N}_';
const BLANK = /\s+|--[^\n]*/;
const SINGLE_QUOTED = /'[^']*(?:''[^']*)*'/;
const DOUBLE_QUOTED = /"[^"]*(?:""[^"]*)*"/;
const ESCAPED = /'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*'/;
const NUMBER = /0x[\da-f]*|(?:\d+(?:_\d+)*(?:\.\d*)?|(?<![\w)\]`"])\.\d+)(?:e[+-]?\d+)?/;
const SYMBOL = /<=>|->>|::|:=|=>|->|<>|!=|<=|>=|==|\|\||[^]/;

const RULES: Record<Dialect, readonly Rule[]> = {
  tsql: [
    // The second pattern is a line for sqlcmd, such as `:setvar`.
    rule('blank', BLANK, /:(?<=(?:^|\n)[ \t]*:)[a-z][^\n]*/),
    rule('end', /;/, /go(?<=(?:^|\n)[ \t]*go)(?:[ \t]+\d+)?(?=[ \t;]*(?:--|\/\*|\r|\n|$))/),
    rule('string', new RegExp(`n?${SINGLE_QUOTED.source}`)),
    rule('word', wordOf(`${LETTER}#`, `${LETTER_OR_DIGIT}#@$`)),
    rule('quoted', /\[[^\]\n]*(?:\]\][^\]\n]*)*\]/, DOUBLE_QUOTED),
    rule('number', NUMBER, /[$£€]\d+(?:\.\d*)?/),
    rule('variable', new RegExp(`[@$][${LETTER_OR_DIGIT}#@$]+`, 'u'), /\?/),
    rule('unclosed', /['"[][^\n;]*/),
    rule('symbol', /[-+*/%&|^]=|![<>]/, SYMBOL),
  ],
  spark: [
    rule('blank', BLANK),
    rule('end', /;/),
    rule('string', /r'[^']*'|r"[^"]*"/, ESCAPED, /"[^"\\]*(?:\\[^][^"\\]*)*"/),
    rule('number', new RegExp(`(?:${NUMBER.source})(?:bd|[lsydf])?(?!\\w)`)),
    rule('word', wordOf(LETTER_OR_DIGIT, LETTER_OR_DIGIT)),
    rule('quoted', /`[^`\n]*(?:``[^`\n]*)*`/),
    rule('variable', /[@$]\w+|\?(?!::)/),
    rule('unclosed', /['"`][^\n;]*/),
    rule('symbol', /\?::/, SYMBOL),
  ],
  duckdb: [
    rule('blank', BLANK),
    rule('end', /;/),
    rule('string', SINGLE_QUOTED, new RegExp(`e${ESCAPED.source}`), /\$(?<tag>[a-z_]*)\$[^]*?\$\k<tag>\$/),
    rule('word', wordOf(LETTER, `${LETTER_OR_DIGIT}$`)),
    rule('quoted', DOUBLE_QUOTED),
    rule('number', NUMBER),
    rule('variable', /\$\w+|\?\d*/),
    rule('unclosed', /['"][^\n;]*/),
    rule('symbol', /\/\/|\*\*|\^@|@>|<@|&&|<->|!?~~?~?\*?/, SYMBOL),
  ],
};

/** Splits any text into tokens, the last of which is an `end`. It never fails. */
export function tokenize(sql: string, dialect: Dialect, firstLine = 1): Token[] {
  const tokens: Token[] = [];
  let line = firstLine;
  let nextBreak = sql.indexOf('\n');
  for (let start = 0; start < sql.length;) {
    const [kind, end] = sql.startsWith('/*', start) ? blockComment(sql, start) : match(sql, start, RULES[dialect]);
    if (kind !== 'blank') {
      const value = valueOf(kind, sql.slice(start, end));
      tokens.push({ kind, value, key: kind === 'word' || kind === 'symbol' ? value : '', start, end, line });
    }
    for (; nextBreak >= 0 && nextBreak < end; nextBreak = sql.indexOf('\n', nextBreak + 1)) line++;
    start = end;
  }
  tokens.push({
    kind: 'end',
    value: '',
    key: '',
    start: sql.length,
    end: sql.length,
    line: tokens.at(-1)?.line ?? line,
  });
  pairBrackets(tokens);
  return tokens;
}

function match(sql: string, start: number, rules: readonly Rule[]): [Rule[0], number] {
  for (const [kind, pattern] of rules) {
    pattern.lastIndex = start;
    if (pattern.test(sql)) return [kind, pattern.lastIndex];
  }
  return ['symbol', start + 1];
}

/** Block comments nest in all three dialects. */
function blockComment(sql: string, start: number): [Rule[0], number] {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return ['blank', marks.lastIndex];
  }
  return ['unclosed', sql.length];
}

function valueOf(kind: TokenKind, text: string): string {
  if (kind !== 'string' && kind !== 'quoted') return text.toLowerCase();
  const quote = text.slice(-1);
  if (quote === '$') return text.replace(/^\$\w*\$|\$\w*\$$/g, '');
  const content = text.slice(kind === 'string' ? text.indexOf(quote) + 1 : 1, -1).replaceAll(quote + quote, quote);
  return kind === 'quoted' ? content.toLowerCase() : content;
}

function pairBrackets(tokens: Token[]): void {
  const open: Token[] = [];
  tokens.forEach((token, at) => {
    if (token.kind === 'end') open.length = 0;
    else if (token.key === '(') open.push(token);
    else if (token.key === ')') {
      const opener = open.pop();
      if (opener) opener.closer = at;
    }
  });
}
