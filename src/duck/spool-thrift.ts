// As much of Thrift's compact protocol as Parquet's headers need.

export interface Thrift {
  type: number;
  bytes: number[];
}

export function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** Integers are never negative here, so their zigzag form is their double. */
export const i32 = (value: number): Thrift => ({ type: 5, bytes: varint(value * 2) });
export const i64 = (value: number): Thrift => ({ type: 6, bytes: varint(value * 2) });
export const bool = (value: boolean): Thrift => ({ type: value ? 1 : 2, bytes: [] });
export const ascii = (text: string): Thrift => ({ type: 8, bytes: [...varint(text.length), ...Buffer.from(text)] });

export function list(items: Thrift[]): Thrift {
  const type = items[0]?.type ?? 12;
  const bytes = items.length < 15 ? [(items.length << 4) | type] : [0xf0 | type, ...varint(items.length)];
  for (const item of items) for (const byte of item.bytes) bytes.push(byte);
  return { type: 9, bytes };
}

/** Fields by id. Ids must be less than 16 apart. */
export function struct(fields: Record<number, Thrift>): Thrift {
  const bytes: number[] = [];
  let last = 0;
  for (const [id, field] of Object.entries(fields)) {
    bytes.push(((Number(id) - last) << 4) | field.type);
    for (const byte of field.bytes) bytes.push(byte);
    last = Number(id);
  }
  bytes.push(0);
  return { type: 12, bytes };
}
