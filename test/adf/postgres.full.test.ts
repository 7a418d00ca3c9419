import { postgresBin, startPostgres } from '../support/postgres';
import { describeWith } from '../support/tools';
import { controlTableSuite } from './control-tables';

describeWith('PostgreSQL', postgresBin)('a control table in PostgreSQL', () => {
  let server;
  beforeAll(async () => (server = await startPostgres()));
  afterAll(() => server.stop());

  controlTableSuite(() => server.url);
});
