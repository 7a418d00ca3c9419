import { mysqlConnector } from '../../src/connectors/mysql';
import { mariadbProgram, startMariadb } from '../support/mariadb';
import { describeWith } from '../support/tools';
import { conformance } from './conformance';
import { serverFaults } from './server-faults';
import { MYSQL_TYPES } from './types';

const open = (connectionString) => mysqlConnector({ connectionString }, { name: 'db' });

describeWith('MariaDB', mariadbProgram)('MariaDB', () => {
  let server, place;
  beforeAll(async () => {
    server = await startMariadb({
      'default-time-zone': '+05:30',
      'sql-mode': 'NO_BACKSLASH_ESCAPES',
      'max-connections': 12,
    });
    place = open(server.url);
  });
  afterAll(async () => {
    await place.close();
    await server.stop();
  });

  const harness = { place: () => place, timestamp: { type: 'datetime(6)', digits: 6 }, types: MYSQL_TYPES };
  conformance(harness);

  const sql = {
    rows: (count) => `SELECT seq AS id, REPEAT('x', 1000) AS text FROM seq_1_to_${count}`,
    sleep: 'SELECT SLEEP(60) AS slept FROM seq_1_to_2',
    sleepers: "SELECT count(*) AS n FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'",
  };
  describe('faults', () => serverFaults(harness, { server: () => server, open, sql }));
});
