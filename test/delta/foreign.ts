import { crc32 } from 'node:zlib';
import { work } from '../lake/support';

// Builds tables as other writers would, from Delta's protocol and without Penstock's writer.

export const field = (name, type, metadata = {}) => ({ name, type, nullable: true, metadata });

export const metaData = (fields, more = {}) => ({
  metaData: {
    id: 'foreign',
    format: { provider: 'parquet', options: {} },
    schemaString: JSON.stringify({ type: 'struct', fields }),
    partitionColumns: [],
    configuration: {},
    ...more,
  },
});

export const protocol = (readerFeatures = [], writerFeatures = readerFeatures) => ({
  protocol: { minReaderVersion: 3, minWriterVersion: 7, readerFeatures, writerFeatures },
});

export const logName = (version, suffix = 'json') => `_delta_log/${String(version).padStart(20, '0')}.${suffix}`;

export const commit = (store, version, ...actions) =>
  store.write(logName(version), actions.map((action) => JSON.stringify(action)).join('\n'));

/** Uploads a Parquet file, and returns its `add` action's body. */
export async function dataFile(store, path, select, options = '') {
  const local = work.file('parquet');
  await work.run(`COPY (${select}) TO '${local}' (FORMAT parquet ${options})`);
  await store.upload(local, path);
  const { size } = await store.stat(path);
  return { path: encodeURI(path), partitionValues: {}, size, modificationTime: 1, dataChange: true };
}

const little = (bytes, ...values) =>
  Buffer.concat(values.map((value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, bytes)));

/** Sorted rows as a portable Roaring bitmap, in run containers or else in arrays and bit sets. */
export function bitmap(rows, withRuns = false) {
  const groups = (values, size) =>
    [...new Set(values.map((value) => Math.floor(value / size)))].map((key) => ({
      key,
      low: values.filter((value) => Math.floor(value / size) === key).map((value) => value % size),
    }));
  const container = ({ low }) => {
    if (withRuns) {
      const starts = low.flatMap((value, at) => (low[at - 1] === value - 1 ? [] : [at]));
      return little(
        2,
        starts.length,
        ...starts.flatMap((at, run) => [low[at], (starts[run + 1] ?? low.length) - at - 1]),
      );
    }
    if (low.length <= 4096) return little(2, ...low);
    const bits = Buffer.alloc(8192);
    for (const value of low) bits[value >> 3] |= 1 << (value & 7);
    return bits;
  };
  const buckets = groups(rows, 2 ** 32).map(({ key, low }) => {
    const parts = groups(low, 2 ** 16);
    const cookie = withRuns
      ? [little(2, 12347, parts.length - 1), Buffer.alloc(Math.ceil(parts.length / 8), 0xff)]
      : [little(4, 12346, parts.length)];
    const headers = parts.map((part) => little(2, part.key, part.low.length - 1));
    const offsets = Buffer.alloc(!withRuns || parts.length >= 4 ? parts.length * 4 : 0);
    return Buffer.concat([little(4, key), ...cookie, ...headers, offsets, ...parts.map(container)]);
  });
  return Buffer.concat([little(4, 1681511377), little(8, buckets.length), ...buckets]);
}

/** The folder prefix `ab` and the UUID of `VECTOR_PATH` in Z85, as in the protocol's example. */
const ENCODED_PATH = 'ab^-aqEH.-t@S}K{vb[*k^';
export const VECTOR_PATH = 'ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin';

export function deletionVector(rows, withRuns = false) {
  const bytes = bitmap(rows, withRuns);
  const big = (value) => little(4, value).reverse();
  return {
    vector: {
      storageType: 'u',
      pathOrInlineDv: ENCODED_PATH,
      offset: 1,
      sizeInBytes: bytes.length,
      cardinality: rows.length,
    },
    file: Buffer.concat([Buffer.of(1), big(bytes.length), bytes, big(crc32(bytes))]),
  };
}
