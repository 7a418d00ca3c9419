import type { Command } from 'commander';
import type { CheckpointView } from '../../model/object-views';
import { plural } from '../../model/text';
import { action } from '../cli';
import { printable, table } from '../text';

export function addObjectCommands(program: Command): void {
  program
    .command('query <sql>')
    .description("run DuckDB SQL; each object's lake output is a view named by its id")
    .action(
      action(async (cli, sql: string) => {
        const { rows } = await (await cli.api()).post<{ rows: Record<string, unknown>[] }>(['query'], { sql });
        cli.print(rows, rowsText);
      }),
    );

  program
    .command('watermark <object>')
    .description("show an object's watermark, or move it back")
    .option('--reset', 'make the next load start over')
    .option('--to <value>', 'make the next load replace what is above this value')
    .action(
      action(async (cli, id: string, { reset, to }: { reset?: boolean; to?: string }) => {
        const api = await cli.api();
        const path = ['objects', id, 'watermark'];
        const reply =
          reset || to !== undefined
            ? await api.post<CheckpointView>([...path, 'reset'], { to })
            : await api.get<CheckpointView>(path);
        cli.print(reply, ({ watermark }) =>
          printable(watermark ?? `${id} has no watermark. Its next load reads everything.`),
        );
      }),
    );
}

function rowsText(rows: Record<string, unknown>[]): string {
  const cell = (value: unknown) =>
    typeof value === 'string' ? value : value === null ? 'NULL' : JSON.stringify(value);
  const lines = rows[0]
    ? [
        table(
          Object.keys(rows[0]),
          rows.map((row) => Object.values(row).map(cell)),
        ),
      ]
    : [];
  return [...lines, `(${plural(rows.length, 'row')})`].join('\n');
}
