import { controlTableSuite } from './control-tables';

describe('a control table in SQLite', () => {
  controlTableSuite(() => 'sqlite:control.sqlite');
});
