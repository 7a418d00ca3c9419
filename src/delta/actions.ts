import { type JsonObject } from '../model/json';

export interface Protocol {
  minReaderVersion: number;
  minWriterVersion: number;
  readerFeatures?: string[];
  writerFeatures?: string[];
}

export interface Metadata {
  id: string;
  name?: string;
  description?: string;
  format: { provider: string; options?: Record<string, string> };
  schemaString: string;
  partitionColumns: string[];
  configuration?: Record<string, string>;
  createdTime?: number;
}

export interface DeletionVector {
  storageType: string;
  pathOrInlineDv: string;
  offset?: number | null;
  sizeInBytes: number;
  cardinality: number;
}

/** An `add` action. */
export interface DataFile {
  /** A URI, usually relative to the table. */
  path: string;
  partitionValues: Record<string, string | null>;
  size: number;
  modificationTime: number;
  dataChange: boolean;
  stats?: string;
  tags?: Record<string, string>;
  deletionVector?: DeletionVector;
}

/** A `remove` action. */
export interface Tombstone extends Partial<Pick<DataFile, 'partitionValues' | 'size' | 'deletionVector'>> {
  path: string;
  dataChange: boolean;
  deletionTimestamp?: number;
  extendedFileMetadata?: boolean;
}

export interface Txn {
  appId: string;
  version: number;
  lastUpdated?: number;
}

export interface DomainMetadata {
  domain: string;
  configuration: string;
  removed: boolean;
}

/** One line of a commit, or one row of a checkpoint. */
export interface Action {
  commitInfo?: JsonObject;
  protocol?: Protocol;
  metaData?: Metadata;
  add?: DataFile;
  remove?: Tombstone;
  txn?: Txn;
  domainMetadata?: DomainMetadata;
  sidecar?: { path: string };
}

/** What identifies a file in the log: one path with another deletion vector is another file. */
export function fileKey({ path, deletionVector: vector }: Pick<DataFile, 'path' | 'deletionVector'>): string {
  const name = decodePath(path);
  return vector ? `${name}\n${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : name;
}

export const encodePath = (path: string): string => encodeURI(path).replace(/[?#:]/g, encodeURIComponent);

/** Some writers leave a `%` unescaped, and then mean it as it stands. */
export function decodePath(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}

/** Parses one action. Writers spell an absent field as null or leave it out; here it is always left out. */
export function parseAction(line: string): Action {
  const present = (record: object) => Object.entries(record).filter(([, value]) => value !== null);
  const parts = present(JSON.parse(line) as object);
  return Object.fromEntries(parts.map(([kind, body]) => [kind, Object.fromEntries(present(body as object))]));
}

export const actionLines = (actions: readonly Action[]): string =>
  actions.map((action) => `${JSON.stringify(action)}\n`).join('');
