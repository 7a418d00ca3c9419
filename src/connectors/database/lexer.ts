import type { Lexis } from './dialect';

export interface Token {
  /** `quoted` is a string or a quoted name, `marker` is @Name, and `symbol` is any other single character. */
  kind: 'space' | 'comment' | 'quoted' | 'word' | 'marker' | 'symbol';
  text: string;
  start: number;
}

const SPACE = /\s+/y;
const LINE = /[^\r\n]*/y;
const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_$]*/uy;
const MARKER = /@@?[\p{L}_][\p{L}\p{N}_]*/uy;
const DOLLAR_TAG = /\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$/uy;

/** Splits SQL into tokens whose texts add up to it. An unclosed string or comment runs to the end. */
export function tokenize(text: string, lexis: Lexis): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < text.length;) {
    const [kind, end] = tokenAt(text, start, lexis);
    tokens.push({ kind, text: text.slice(start, end), start });
    start = end;
  }
  return tokens;
}

export const isCode = (token: Token): boolean => token.kind !== 'space' && token.kind !== 'comment';

function tokenAt(text: string, at: number, lexis: Lexis): [Token['kind'], number] {
  const endOf = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.test(text) ? pattern.lastIndex : at;
  };
  const [first = '', second] = text.slice(at, at + 2).split('');
  if ((first === '-' && second === '-') || (first === '#' && lexis.hashComments)) return ['comment', endOf(LINE)];
  if (first === '/' && second === '*') return ['comment', commentEnd(text, at, lexis)];
  if (first === "'" || first === '"') return ['quoted', quotedEnd(text, at, first, lexis.backslashEscapes)];
  if (first === '`' && lexis.backticks) return ['quoted', quotedEnd(text, at, '`')];
  if (first === '[' && lexis.brackets) return ['quoted', quotedEnd(text, at, ']')];
  if (lexis.dollarQuotes) {
    if (/e/i.test(first) && second === "'") return ['quoted', quotedEnd(text, at + 1, "'", true)];
    const tag = text.slice(at, endOf(DOLLAR_TAG));
    if (tag !== '') {
      const close = text.indexOf(tag, at + tag.length);
      return ['quoted', close < 0 ? text.length : close + tag.length];
    }
  }
  if (endOf(SPACE) > at) return ['space', endOf(SPACE)];
  if (endOf(WORD) > at) return ['word', endOf(WORD)];
  return endOf(MARKER) > at ? ['marker', endOf(MARKER)] : ['symbol', at + 1];
}

function quotedEnd(text: string, open: number, close: string, backslashEscapes = false): number {
  for (let at = open + 1; at < text.length; at++) {
    if (text[at] === '\\' && backslashEscapes) at++;
    else if (text[at] === close && text[++at] !== close) return at;
  }
  return text.length;
}

function commentEnd(text: string, open: number, { nestedComments }: Lexis): number {
  let depth = 1;
  for (let at = open + 2; at < text.length; at++) {
    if (text.startsWith('*/', at)) {
      if (--depth === 0) return at + 2;
      at++;
    } else if (nestedComments && text.startsWith('/*', at)) {
      depth++;
      at++;
    }
  }
  return text.length;
}
