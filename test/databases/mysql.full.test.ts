import { mysqlConnector } from '../../src/connectors/mysql';
import { mariadbProgram, startMariadb } from '../support/mariadb';
import { describeWith } from '../support/tools';
import { conformance } from './conformance';

describeWith('MariaDB', mariadbProgram)('MariaDB', () => {
  let server, place;
  beforeAll(async () => {
    server = await startMariadb();
    await server.query("SET GLOBAL time_zone = '+05:30', GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES'");
    place = mysqlConnector({ connectionString: server.url }, { name: 'db' });
  });
  afterAll(async () => {
    await place.close();
    await server.stop();
  });

  conformance({ place: () => place, timestamp: { type: 'datetime(6)', digits: 6 }, types: [] });
});
