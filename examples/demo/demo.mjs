// A tour of Penstock on a small shop database: `npm run demo`, or `node examples/demo/demo.mjs [folder]`.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'libsql';

const bin = fileURLToPath(new URL('../../bin/penstock.js', import.meta.url));
const ownFolder = fileURLToPath(new URL('../../.cache/demo', import.meta.url));
const folder = resolve(process.argv[2] ?? ownFolder);
if (folder === ownFolder) rmSync(folder, { recursive: true, force: true });
if (existsSync(folder)) throw new Error(`${folder} exists. Name a new folder.`);

// The demo keeps to its own embedded storage, whatever this shell is set up for.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PENSTOCK_|AzureWebJobs)/.test(name)));

function penstock(args, expectedCode = 0) {
  console.log(`$ penstock ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`);
  const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...args, '--project', folder], {
    env,
    encoding: 'utf8',
  });
  console.log(stdout);
  if (status !== expectedCode) throw new Error(`penstock exited with ${status}:\n${stderr}`);
  return stdout;
}

function changeShop(sql) {
  const database = new Database(join(folder, 'shop.sqlite'));
  database.exec(sql);
  database.close();
}

const addObject = (id) =>
  appendFileSync(join(folder, 'penstock.yaml'), `  - id: ${id}\n    source: { table: ${id} }\n`);
const step = (text) => console.log(`\n# ${text}\n`);

step('1. Make a shop database and a project that lists three of its tables, and load them into Delta.');
penstock(['init']);
penstock(['run']);

step('2. Two orders arrive, one changes, and a new table is listed. Of the orders, only those three are copied.');
changeShop(`
  INSERT INTO orders VALUES (501, 1, 2, 4, '2026-02-01 09:00:00'), (502, 7, 3, 1, '2026-02-01 09:00:00');
  UPDATE orders SET quantity = 9, changed_at = '2026-02-01 09:30:00' WHERE id = 1;
  CREATE TABLE depots (id INTEGER PRIMARY KEY, region TEXT);
  INSERT INTO depots VALUES (1, 'North'), (2, 'South')`);
addObject('depots');
penstock(['apply']);
penstock(['run']);

step('3. A table is listed before it exists. It fails alone.');
addObject('returns');
penstock(['apply']);
const [, runId] = /Run (\S+) partial/.exec(penstock(['run'], 1));

step('4. Once the table is there, a rerun loads only that one.');
changeShop('CREATE TABLE returns (order_id INTEGER PRIMARY KEY); INSERT INTO returns VALUES (17), (230)');
penstock(['rerun', runId]);

step('5. Query the lake.');
penstock([
  'query',
  'SELECT region, sum(quantity * price) AS sales FROM orders JOIN customers c ON c.id = customer_id ' +
    'JOIN products p ON p.id = product_id GROUP BY ALL ORDER BY ALL',
]);

console.log('To see these runs in the console, start it and open http://127.0.0.1:7071:\n');
console.log(`  node ${relative('.', bin)} dev --project ${relative('.', folder)}`);
