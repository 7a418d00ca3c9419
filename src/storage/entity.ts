import { configError } from '../model/failure';

export type Cell = string | number | boolean;
export type Cells = Record<string, Cell | undefined>;

export interface Entity {
  partition: string;
  key: string;
  cells: Cells;
  etag: string;
  /** When the service last changed it. */
  timestamp: string;
}

// Azure's limits. Azurite is laxer, so they are enforced here.
const MAX_STRING_CHARS = 32_000;
const MAX_ENTITY_BYTES = 1_000_000;
const MAX_PROPERTIES = 252;
const MAX_INT32 = 2 ** 31 - 1;

const SYSTEM_PROPERTIES = new Set(['partitionKey', 'rowKey', 'etag', 'timestamp', 'odata.metadata']);
const CONTINUATION = /^(.+)__(\d+)$/;

/** Escapes what a key may not hold, and what the SDK and Azurite do not carry through a URL. */
export const encodeKey = (key: string): string =>
  key.replace(/[/\\#?%']/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

const decodeKey = (key: string): string =>
  key.replace(/%(2F|5C|23|3F|25|27)/g, (_escape, hex: string) => String.fromCharCode(parseInt(hex, 16)));

/** The properties to send, and their size. A long text goes on in `name__1`, `name__2` and so on. */
export function toProperties(key: string, cells: Cells): { properties: Record<string, unknown>; bytes: number } {
  const properties: Record<string, unknown> = {};
  let bytes = 0;
  for (const [name, value] of Object.entries(cells)) {
    if (value === undefined) continue;
    bytes += 16 + 2 * (name.length + String(value).length);
    if (typeof value === 'string') {
      splitText(value).forEach((piece, at) => (properties[at === 0 ? name : `${name}__${at}`] = piece));
    } else {
      // Azure reads a bare whole number as an Int32.
      properties[name] = typeof value === 'number' && Math.abs(value) > MAX_INT32 ? { value, type: 'Double' } : value;
    }
  }
  if (bytes > MAX_ENTITY_BYTES || Object.keys(properties).length > MAX_PROPERTIES) {
    throw configError('ROW_TOO_LARGE', `Row "${key}" is over Table Storage's limit of 1 MB. Shorten it.`);
  }
  return { properties, bytes };
}

function splitText(text: string): string[] {
  if (text.length <= MAX_STRING_CHARS) return [text];
  const pieces = [];
  for (let start = 0; start < text.length;) {
    const end = start + MAX_STRING_CHARS - (/[\uD800-\uDBFF]/.test(text.charAt(start + MAX_STRING_CHARS - 1)) ? 1 : 0);
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}

export function fromProperties(properties: Record<string, unknown>): Entity {
  const cells: Cells = {};
  for (const [name, value] of Object.entries(properties)) {
    if (SYSTEM_PROPERTIES.has(name) || CONTINUATION.test(name)) continue;
    let cell = toCell(value);
    // Only a full piece has a sequel. After a merge or an edit, a longer text's later pieces may still be there.
    for (let at = 1; typeof cell === 'string' && cell.length >= at * (MAX_STRING_CHARS - 1); at++) {
      if (!(`${name}__${at}` in properties)) break;
      cell += String(properties[`${name}__${at}`]);
    }
    cells[name] = cell;
  }
  const { partitionKey, rowKey, etag, timestamp } = properties;
  const [partition, key] = [decodeKey(String(partitionKey)), decodeKey(String(rowKey))];
  return { partition, key, cells, etag: String(etag), timestamp: String(timestamp) };
}

/** People who edit rows by hand can pick any of the service's types. */
function toCell(value: unknown): Cell | undefined {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return String(value);
  return value instanceof Date ? value.toISOString() : undefined;
}
