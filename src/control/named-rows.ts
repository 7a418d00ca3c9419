import { type Cells, encodeKey, type Entity } from '../storage/entity';
import type { Table } from '../storage/table';

/**
 * A table whose rows are named by their RowKey alone. Penstock writes new rows to one partition, but people who insert
 * rows pick any, and such a row stays where it is.
 */
export class NamedRows {
  constructor(
    private readonly table: Table,
    private readonly partition: string,
  ) {}

  async all(): Promise<Entity[]> {
    return (await this.table.scan({})).entities;
  }

  async get(name: string): Promise<Entity | undefined> {
    const usual = await this.table.get(this.partition, name);
    return usual ?? (await this.table.scan({ filter: `RowKey eq '${encodeKey(name)}'`, limit: 1 })).entities[0];
  }

  async put(rows: readonly (readonly [string, Cells])[]): Promise<void> {
    await this.change(rows.map(([key, cells]) => ({ key, kind: 'put', cells })));
  }

  async remove(names: readonly string[]): Promise<void> {
    await this.change(names.map((key) => ({ key, kind: 'remove' })));
  }

  private async change(changes: Parameters<Table['change']>[1]): Promise<void> {
    if (changes.length === 0) return;
    const { entities } = await this.table.scan({ filter: `PartitionKey ne '${this.partition}'` });
    const elsewhere = new Map(entities.map((entity) => [entity.key, entity.partition]));
    await this.table.change(
      this.partition,
      changes.filter(({ key }) => !elsewhere.has(key)),
    );
    for (const change of changes) {
      const partition = elsewhere.get(change.key);
      if (partition !== undefined) await this.table.change(partition, [change]);
    }
  }
}
