import { conformance } from './conformance';
import { deltaTarget, sqliteTarget } from './targets';

const [sqlite, delta] = [sqliteTarget(), deltaTarget()];

describe('on SQLite', () => conformance(() => sqlite));
describe('on Delta', () => conformance(() => delta));
