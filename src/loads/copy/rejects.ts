import { Readable } from 'node:stream';
import type { Sink, Staged, Write } from '../../connectors/sink';
import type { Batch } from '../../duck/batch';
import { quoteText } from '../../duck/quote';
import type { LoadContext } from '../kind';
import { rejectsOf } from './ends';
import type { Copy } from './open';

const COLUMNS = ['_error', '_row', '_run_id', '_load'].map((name) => ({ name, type: 'VARCHAR', nullable: true }));

/**
 * The rows that one load sets aside, in a table beside its target. They are committed just before the target is, and
 * under the number of that commit, so a load that is repeated after a crash replaces them instead of adding them again.
 */
export class Rejects {
  private readonly kept: Batch[] = [];

  constructor(private readonly copy: Copy<LoadContext>) {}

  /** Holds on to a batch's rejects, which outlive the batch. */
  async keep({ sql, rows }: Batch): Promise<void> {
    if (rows === 0) return;
    const { work, runId } = this.copy.context;
    const file = quoteText(work.file('parquet'));
    await work.run(`COPY (SELECT _error, _row FROM (${sql})) TO ${file} (COMPRESSION zstd)`);
    const tags = `${quoteText(runId)} AS _run_id, ${quoteText(this.load())} AS _load`;
    this.kept.push({ sql: `SELECT *, ${tags} FROM read_parquet(${file})`, rows });
  }

  async stage(): Promise<Staged[]> {
    if (this.kept.length === 0) return [];
    return [await (await this.sink()).stage(this.write(), Readable.from(this.kept))];
  }

  /** False if another attempt has got further than this one. */
  async commit(staged: readonly Staged[], sequence: number): Promise<boolean> {
    const sink = await this.sink();
    const last = await sink.checkpoint();
    if (staged.length === 0 && last?.state !== this.load()) return true;
    // Asked of a sink opened now, and after `last`: had a rival committed both tables since, this would see it.
    const { object, places, work } = this.copy.context;
    const context = { work, defaultName: object.id, writer: this.copy.writer, pathTemplate: object.sink?.path };
    const target = await (await places.sink(this.copy.sink, context)).checkpoint();
    if ((target?.sequence ?? 0) >= sequence) return false;
    const next = { sequence: (last?.sequence ?? 0) + 1, token: this.copy.context.token, rows: 0, state: this.load() };
    return (await sink.commit(this.write(), staged, next)) === 'committed';
  }

  private load(): string {
    return `${this.copy.writer}#${(this.copy.checkpoint?.sequence ?? 0) + 1}`;
  }

  private write(): Write {
    return {
      columns: COLUMNS,
      mode: { kind: 'replaceWhere', where: [{ of: ['_load'], is: '=', value: this.load() }] },
    };
  }

  private sink(): Promise<Sink> {
    const { object, places, work } = this.copy.context;
    return places.sink(rejectsOf(object), { work, defaultName: object.id, writer: object.id });
  }
}
