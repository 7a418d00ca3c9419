// Keeps a dimension from a script, with no project and no storage account.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { applyChanges } from 'penstock';

const folder = mkdtempSync(join(tmpdir(), 'tariffs-'));
const warehouse = { type: 'sqlite', path: join(folder, 'warehouse.sqlite') };
const metadata = {
  target_table: 'dim_tariff',
  natural_key_cols: ['Code'],
  surrogate_key: 'Tariff_Sk',
  join_numeric_key: 'Tariff_Id',
  data_columns: { Rate: { type: 'DECIMAL(6,4)' } },
};

try {
  for (const nightRate of ['0.1200', '0.1350']) {
    const rows = [
      { Code: 'day', Rate: '0.2800' },
      { Code: 'night', Rate: nightRate },
    ];
    console.log((await applyChanges(warehouse, metadata, rows)).counts);
  }
} finally {
  rmSync(folder, { recursive: true });
}
