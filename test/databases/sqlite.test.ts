import { sqliteSourceTests } from './sqlite-source';

describe('SQLite as a source', sqliteSourceTests);
