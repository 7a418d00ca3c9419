export { deltaSource } from './delta-source';
export { lakeFormat } from './formats';
export { blobConnector, folderConnector } from './place';
export { openLakeTable, readLakeTable } from './read';
export { lakeSink } from './sink';
