import { MEGABYTE } from '../limits';
import type { Layout } from './layout';

/** Past this size a block holds a long row, which could exhaust the stack of a regular expression. */
const MAX_BLOCK_BYTES = 2 * MEGABYTE;

/** Gives the end of the row at `start`, line end included, or 0 for a row that needs a closer look. */
export type StrictRowEnd = (start: number) => number;

/**
 * Recognises the usual row: as wide as the header, quoted as RFC 4180 says, on one line and not empty. One match
 * does that several times faster than the scanner's walk through its bytes.
 */
export function strictRows({ dialect, newline, names }: Layout): (block: Buffer) => StrictRowEnd {
  const { delimiter, quote, escape, trim } = dialect;
  if (Buffer.byteLength(delimiter) > 1 || quote !== '"' || escape !== '"' || trim) return () => () => 0;
  const mark = `\\x${Buffer.from(delimiter).toString('hex')}`;
  const field = `(?:"[^"\\r\\n]*(?:""[^"\\r\\n]*)*"|[^"\\r\\n${mark}]*)`;
  const row = new RegExp(
    `(?=[\\0-\\t "${mark}]*[^\\0- "${mark}])(?:${field}${mark}){${names.length - 1}}${field}${newline}`,
    'y',
  );
  return (block) => {
    const text = block.length > MAX_BLOCK_BYTES ? '' : block.toString('latin1');
    return (start) => {
      row.lastIndex = start;
      return row.test(text) ? row.lastIndex : 0;
    };
  };
}
