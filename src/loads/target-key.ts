import type { SinkSpec } from '../model/endpoints';

type Address = Pick<SinkSpec, 'connection' | 'path' | 'schema' | 'table'>;

/** What a database takes a table's schema to be when none is named. */
const USUAL_SCHEMAS = /^(dbo|public|main)$/i;

/** A table's name within its connection, which for files is its path. */
export function targetName({ path = '', schema, table }: Address, isFiles: boolean): string {
  if (isFiles) return path.replace(/^\.?\/|\/$/g, '');
  return schema === undefined || USUAL_SCHEMAS.test(schema) ? (table ?? '') : `${schema}.${table}`;
}

/** Equal for two addresses that are, as far as their definitions show, the same table. */
export const targetKey = (address: Address, isFiles: boolean): string =>
  `${address.connection}\n${targetName(address, isFiles).toLowerCase()}`;
