import { isRecord } from '../../model/json';
import type { Dialect } from '../../model/lineage-words';

/** A notebook's cell, or a whole .sql file. */
export interface Cell {
  text: string;
  /** The line that the text starts on. */
  line: number;
  /** Its number in an .ipynb file. */
  cell?: number;
  /** `code` is Python, Scala or R, with any SQL in strings. */
  language: 'sql' | 'code';
  /** Set when the notebook says. */
  dialect?: Dialect;
}

/** What a notebook's metadata says of a cell, in Fabric's words. */
export interface Evidence {
  language?: unknown;
  /** The kernel's name, or the language group. */
  engine?: unknown;
}

const MAGIC = /^\s*%%?(sql|sparksql|tsql|pyspark|python|spark|sparkr|scala)\b.*/i;

/** A cell's language and dialect: by its magic, or else by the metadata. The magic's line is left blank. */
export function classify(text: string, { language, engine }: Evidence): Pick<Cell, 'text' | 'language' | 'dialect'> {
  const magic = MAGIC.exec(text);
  const name = (magic?.[1] ?? String(language)).toLowerCase();
  const body = magic ? magic[0].replace(/[^\n]/g, '') + text.slice(magic[0].length) : text;
  if (!['sql', 'sparksql', 'tsql'].includes(name) || body.trimStart().startsWith('%')) {
    return { text: body, language: 'code' };
  }
  if (name === 'tsql' || engine === 'sqldatawarehouse') return { text: body, language: 'sql', dialect: 'tsql' };
  const isSpark = magic !== null || name === 'sparksql' || engine === 'synapse_pyspark';
  return { text: body, language: 'sql', dialect: isSpark ? 'spark' : undefined };
}

/** A property of nested JSON, or undefined where the path leads nowhere. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((at, key) => (isRecord(at) ? at[key] : undefined), value);
}

export function countLines(text: string, end: number): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** A file that cannot be read as what its name says it is. */
export class UnreadableFile extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}
