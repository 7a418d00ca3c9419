// Scans generated warehouse SQL with `penstock lineage scan`, and with Python sqlglot doing the same work.
// Each is timed as a whole process, and the two must find the same edges.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import tools from '../test/support/tools.js';
import { timed, withFolder } from './support/measure.mjs';

const STATEMENTS = 2000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** One subject area, from raw tables to a report. Each statement reads those before it. */
const subjectArea = (n) => [
  `CREATE TABLE bronze.sale_${n} (sale_id bigint, shop_id int, sold_at date, qty int, price decimal(9, 2), note varchar(99))`,
  `CREATE TABLE bronze.shop_${n} (shop_id int, shop_name varchar(99), region varchar(9), seen_at date)`,
  `CREATE TABLE gold.fact_${n} (sale_key bigint, shop varchar(99), amount decimal(18, 2))`,
  `CREATE TABLE silver.sale_${n} AS SELECT *, qty * price AS amount FROM bronze.sale_${n} WHERE qty > 0`,
  `CREATE TABLE silver.shop_${n} AS
   WITH ranked AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY shop_id ORDER BY seen_at DESC) AS rn FROM bronze.shop_${n})
   SELECT shop_id, UPPER(TRIM(shop_name)) AS shop_name, COALESCE(region, 'none') AS region FROM ranked WHERE rn = 1`,
  `INSERT INTO gold.fact_${n} (sale_key, shop, amount)
   SELECT sale_id, shop_name, CASE WHEN note = 'refund' THEN -amount ELSE amount END
   FROM silver.sale_${n} s JOIN silver.shop_${n} p ON p.shop_id = s.shop_id`,
  `CREATE VIEW gold.daily_${n} AS
   SELECT p.region, s.sold_at, SUM(s.amount) AS takings, COUNT(DISTINCT s.sale_id) AS sales, MAX(s.price) AS dearest
   FROM silver.sale_${n} s LEFT JOIN silver.shop_${n} p ON p.shop_id = s.shop_id GROUP BY p.region, s.sold_at`,
  `CREATE VIEW gold.trend_${n} AS
   SELECT d.*, takings - LAG(takings) OVER (PARTITION BY region ORDER BY sold_at) AS growth FROM gold.daily_${n} d`,
  `CREATE VIEW gold.place_${n} AS
   SELECT shop AS place, amount FROM gold.fact_${n} UNION ALL SELECT region, takings FROM gold.daily_${n}`,
  `CREATE VIEW gold.report_${n} AS
   SELECT x.place, x.total, x.total / (SELECT SUM(t.takings) AS whole FROM gold.trend_${n} t) AS part
   FROM (SELECT place, SUM(amount) AS total FROM gold.place_${n} GROUP BY place) x`,
];

async function scanWith(program, args) {
  const { seconds, stdout } = await timed(program, args);
  const edges = JSON.parse(stdout).edges.map(({ source, target }) => `${source} > ${target}`);
  return { seconds, edges: edges.sort().join('\n') };
}

export async function run({ scale = 1 } = {}) {
  const python = tools.condaProgram('python', 'python');
  if (!python) throw new Error('Python with sqlglot is not installed. Run .ci/install.');
  const perArea = subjectArea(0).length;
  const areas = Math.ceil((STATEMENTS * scale) / perArea);
  return withFolder(async (folder) => {
    for (let n = 0; n < areas; n++) writeFileSync(join(folder, `area_${n}.sql`), subjectArea(n).join(';\n\n'));
    const scan = ['lineage', 'scan', folder, '--dialect', 'spark', '--json'];
    const ours = await scanWith(process.execPath, [here('../bin/penstock.js'), ...scan]);
    const reference = await scanWith(python, [here('lineage-sqlglot.py'), folder, 'spark']);
    if (ours.edges !== reference.edges) throw new Error('Penstock and sqlglot found different edges.');
    return [
      {
        work: `Column lineage of ${areas * perArea} statements, against sqlglot`,
        measure: 'seconds',
        ours: ours.seconds,
        reference: reference.seconds,
        ratio: reference.seconds / ours.seconds,
        target: 'at least 3',
      },
    ];
  });
}
