import type { ConnectionType } from '../model/connection';
import type { Connector } from './connector';

/** Every connector. Each is loaded when a connection of its type is first used. */
export const connectors: { [T in ConnectionType]?: () => Promise<Connector<T>> } = {};
