import type { Entity } from '../storage/entity';
import type { Table } from '../storage/table';
import type { ControlRow, ControlTable } from './control-table';
import { fromCells, toCells } from './definition-cells';
import { NamedRows } from './named-rows';

/** The control table in Table Storage: one row for each object, with its id as the RowKey. */
export function storageControlTable(table: Table): ControlTable {
  const rows = new NamedRows(table, 'object');
  return {
    async page(limit, from) {
      const { entities, next } = await table.scan({ limit, token: from });
      // A row that someone inserted is placed by its timestamp. Storing that keeps later edits from moving it.
      for (const entity of entities.filter(({ cells }) => cells.position === undefined)) {
        await table.swap(entity.partition, entity.key, { ...entity.cells, position: positionOf(entity) }, entity.etag);
      }
      return { rows: entities.map(toRow), next };
    },
    async get(id) {
      const entity = await rows.get(id);
      return entity && toRow(entity);
    },
    put: (changed) => rows.put(changed.map((row) => [row.id, { ...toCells(row.definition), position: row.position }])),
    remove: (ids) => rows.remove(ids),
  };
}

function positionOf({ cells, timestamp }: Entity): number {
  const stored = Number(cells.position);
  return Number.isFinite(stored) ? stored : Date.parse(timestamp) * 1000;
}

function toRow(entity: Entity): ControlRow {
  return { id: entity.key, position: positionOf(entity), ...fromCells({ ...entity.cells, position: undefined }) };
}
