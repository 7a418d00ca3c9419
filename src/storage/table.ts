import { TableClient, type TransactionAction } from '@azure/data-tables';
import { messageOf, statusOf } from '../model/failure';
import type { ServiceAccess } from './account';
import { type Cells, encodeKey, type Entity, fromProperties, toProperties } from './entity';

const MAX_PAGE = 1000;
const MAX_BATCH_ROWS = 100;
/** Under half of the service's 4 MiB, since text can grow when it is sent as JSON. */
const MAX_BATCH_BYTES = 1_500_000;
const RETRY_OPTIONS = { maxRetries: 3, retryDelayInMs: 300, maxRetryDelayInMs: 5000 };

export interface KeyRange {
  from?: string;
  after?: string;
  before?: string;
  /** A further OData condition. It is Penstock's own text, never a user's. */
  filter?: string;
  limit?: number;
}

export type Change = { key: string; kind: 'put' | 'merge'; cells: Cells } | { key: string; kind: 'remove' };

/** One Table Storage table. It is created by its first write; until then it reads as empty. */
export class Table {
  private readonly client: TableClient;
  private creating?: Promise<void>;

  constructor(access: ServiceAccess, name: string) {
    if ('url' in access) {
      this.client = new TableClient(access.url, name, access.credential, { retryOptions: RETRY_OPTIONS });
    } else {
      const allowInsecureConnection = /Endpoint=http:|Protocol=http;|UseDevelopmentStorage/i.test(
        access.connectionString,
      );
      const options = { allowInsecureConnection, retryOptions: RETRY_OPTIONS };
      this.client = TableClient.fromConnectionString(access.connectionString, name, options);
    }
  }

  async get(partition: string, key: string): Promise<Entity | undefined> {
    const found = await unless([404], this.client.getEntity(encodeKey(partition), encodeKey(key)));
    return found && fromProperties(found);
  }

  /** Rows in the order of their keys. */
  async list(partition: string, range: KeyRange = {}): Promise<Entity[]> {
    const bounds = { ge: range.from, gt: range.after, lt: range.before };
    const conditions = Object.entries(bounds).flatMap(([is, key]) => (key ? `RowKey ${is} '${encodeKey(key)}'` : []));
    const filter = [`PartitionKey eq '${encodeKey(partition)}'`, ...conditions, range.filter ?? []]
      .flat()
      .join(' and ');
    return (await this.scan({ filter, limit: range.limit })).entities;
  }

  /** Up to `limit` rows of any partition, and the token to go on from. The service may send short or empty pages. */
  async scan(query: {
    filter?: string;
    limit?: number;
    token?: string;
  }): Promise<{ entities: Entity[]; next?: string }> {
    const { filter, limit = Infinity } = query;
    const entities: Entity[] = [];
    let next = query.token;
    do {
      const maxPageSize = Math.min(MAX_PAGE, limit - entities.length);
      const pages = this.client
        .listEntities({ queryOptions: { filter } })
        .byPage({ maxPageSize, continuationToken: next });
      const page = await unless([404], pages.next());
      if (!page || page.done) return { entities };
      entities.push(...page.value.map(fromProperties));
      next = page.value.continuationToken;
    } while (next && entities.length < limit);
    return { entities, next };
  }

  /** Writes a row only if it still has `etag`, or with none only if it is new. Returns the new ETag if it did. */
  async swap(partition: string, key: string, cells: Cells, etag: string | undefined): Promise<string | undefined> {
    const { entity } = toEntity(partition, key, cells);
    const written =
      etag === undefined
        ? await unless(
            [409],
            this.write(() => this.client.createEntity(entity)),
          )
        : await unless([404, 412], this.client.updateEntity(entity, 'Replace', { etag }));
    return written?.etag;
  }

  /** Makes changes to distinct rows of one partition, in as few requests as the service allows. */
  async change(partition: string, changes: readonly Change[]): Promise<void> {
    let batch: TransactionAction[] = [];
    let batchBytes = 0;
    for (const change of changes) {
      const { entity, bytes } = toEntity(partition, change.key, change.kind === 'remove' ? {} : change.cells);
      if (batch.length === MAX_BATCH_ROWS || batchBytes + bytes > MAX_BATCH_BYTES) {
        await this.submit(batch);
        [batch, batchBytes] = [[], 0];
      }
      batch.push(
        change.kind === 'remove' ? ['delete', entity] : ['upsert', entity, change.kind === 'put' ? 'Replace' : 'Merge'],
      );
      batchBytes += bytes;
    }
    await this.submit(batch);
  }

  private async submit(batch: TransactionAction[]): Promise<void> {
    // One missing row fails a whole transaction with 404, and so does a missing table. Singly, both are dealt with.
    const isPlain =
      batch.length > 1 && batch.every(([, entity]) => /^[\w .|:-]*$/.test(entity.partitionKey + entity.rowKey));
    if (isPlain && (await unless([404], this.client.submitTransaction(batch)))) return;
    const [first, ...rest] = batch;
    if (!first) return;
    await this.submitOne(first);
    if (isPlain && first[0] !== 'delete') return this.submit(rest);
    for (const action of rest) await this.submitOne(action);
  }

  private async submitOne(action: TransactionAction): Promise<void> {
    const [, entity] = action;
    if (action[0] === 'upsert') await this.write(() => this.client.upsertEntity(entity, action[2]));
    else await unless([404], this.client.deleteEntity(entity.partitionKey, entity.rowKey));
  }

  private async write<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await request();
    } catch (error) {
      if (statusOf(error) !== 404 && !messageOf(error).includes('TableNotFound')) throw error;
      await (this.creating ??= this.client.createTable().finally(() => (this.creating = undefined)));
      return request();
    }
  }
}

function toEntity(partition: string, key: string, cells: Cells) {
  const { properties, bytes } = toProperties(key, cells);
  return { entity: { ...properties, partitionKey: encodeKey(partition), rowKey: encodeKey(key) }, bytes };
}

async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return undefined;
    throw error;
  }
}
