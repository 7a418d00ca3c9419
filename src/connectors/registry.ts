import type { ConnectionType } from '../model/connection';
import type { Connector } from './connector';

/** Every connector. Each is loaded when a connection of its type is first used. */
export const connectors: { [T in ConnectionType]?: () => Promise<Connector<T>> } = {
  sqlite: async () => (await import('./sqlite')).sqliteConnector,
  postgres: async () => (await import('./postgres')).postgresConnector,
  mysql: async () => (await import('./mysql')).mysqlConnector,
  sqlserver: async () => (await import('./sqlserver')).sqlserverConnector,
  kafka: async () => (await import('./kafka')).kafkaConnector,
  folder: async () => (await import('./lake/place')).folderConnector,
  blob: async () => (await import('./lake/place')).blobConnector,
  sharing: async () => (await import('./lake/sharing/place')).sharingConnector,
};
