import type { TransactionAction } from '@azure/data-tables';

const MAX_ROWS = 100;
/** Under half of the service's 4 MiB, since text can grow when it is sent as JSON. */
const MAX_BYTES = 1_500_000;
/** The SDK does not escape the keys in a transaction's URLs, so a row with any other key goes by itself. */
const PLAIN_KEY = /^[\w.|:-]+$/;

export interface Write {
  action: TransactionAction;
  bytes: number;
}

/** Groups writes into what Azure takes as one transaction: one partition, each row once, and not too much. */
export function batchesOf(writes: readonly Write[]): Write[][] {
  const batches: Write[][] = [];
  const open = new Map<string, { batch: Write[]; keys: Set<string>; bytes: number }>();
  for (const write of writes) {
    const { partitionKey, rowKey } = write.action[1];
    if (!PLAIN_KEY.test(partitionKey + rowKey)) {
      batches.push([write]);
      continue;
    }
    let last = open.get(partitionKey);
    if (!last || last.keys.has(rowKey) || last.keys.size === MAX_ROWS || last.bytes + write.bytes > MAX_BYTES) {
      last = { batch: [], keys: new Set(), bytes: 0 };
      open.set(partitionKey, last);
      batches.push(last.batch);
    }
    last.batch.push(write);
    last.keys.add(rowKey);
    last.bytes += write.bytes;
  }
  return batches;
}
