import { sha256 } from '../model/hash';
import type { ItemView } from '../model/run';
import { coalesce } from '../storage/coalesce';
import type { Table } from '../storage/table';
import { newestFirst, Records } from './records';

/** How one load of an object ended. */
export interface LoadRecord extends Omit<ItemView, 'parts' | 'failedAttempts' | 'retryAt'> {
  runId: string;
}

/** An object's latest load, and what outlasts a failed one. */
export interface ObjectState {
  object: string;
  last?: LoadRecord;
  succeededAt?: string;
  /** A mirror for people to read. The checkpoint in the target is the truth. */
  watermark?: string;
}

type Row = readonly [key: string, value: Partial<ObjectState>];

/** Keys are made of a hash, so that rows of any object can share a transaction. */
const hashOf = (object: string) => sha256(object, 20);
const latestKey = (object: string) => `latest|${hashOf(object)}`;
const within = (prefix: string) => ({ from: `${prefix}|`, before: `${prefix}}` });

/** Each object's latest state and its history. One partition holds both, so that a load costs at most one request. */
export class ObjectLog {
  private readonly records: Records<ObjectState>;
  private readonly merge = coalesce(async (rows: Row[]) => {
    const merged = new Map<string, Row[1]>();
    for (const [key, value] of rows) merged.set(key, { ...merged.get(key), ...value });
    await this.records.merge([...merged]);
    return [];
  });

  constructor(table: Table) {
    this.records = new Records(table, 'object');
  }

  async record(last: LoadRecord, itemKey: string): Promise<void> {
    const { object, runId, status, finishedAt, watermarkAfter } = last;
    const success = status === 'succeeded' && { succeededAt: finishedAt, watermark: watermarkAfter ?? '' };
    await Promise.all([
      this.merge([latestKey(object), { object, last, ...success }]),
      this.merge([historyKey(object, runId, itemKey), { object, last }]),
    ]);
  }

  async setWatermark(object: string, watermark: string | undefined): Promise<void> {
    await this.merge([latestKey(object), { object, watermark: watermark ?? '' }]);
  }

  async latest(object: string): Promise<ObjectState | undefined> {
    const row = await this.records.get(latestKey(object));
    return row && tidy(row.value);
  }

  async allLatest(): Promise<Map<string, ObjectState>> {
    return new Map((await this.records.list(within('latest'))).map(({ value }) => [value.object, tidy(value)]));
  }

  /** Newest first. */
  async history(object: string, limit: number): Promise<LoadRecord[]> {
    const rows = await this.records.list({ ...within(`history|${hashOf(object)}`), limit });
    return rows.flatMap(({ value }) => value.last ?? []);
  }

  /** Removes a run's part of the history. */
  forget(runId: string, items: readonly { object: string; key: string }[]): Promise<void> {
    return this.records.remove(items.map(({ object, key }) => historyKey(object, runId, key)));
  }
}

const historyKey = (object: string, runId: string, itemKey: string) =>
  `history|${hashOf(object)}|${newestFirst(`${runId}|${itemKey}`)}`;

/** A merge cannot remove a column, so no watermark is stored as an empty one. */
const tidy = (state: ObjectState): ObjectState => ({ ...state, watermark: state.watermark || undefined });
