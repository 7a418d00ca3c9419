import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import type { Sink, Write } from '../../connectors/sink';
import type { Batch } from '../../duck/batch';
import { quoteText } from '../../duck/quote';
import type { LoadContext } from '../kind';
import { rejectsOf } from './ends';
import type { Copy } from './open';

const COLUMNS = ['_error', '_row', '_run_id', '_load'].map((name) => ({ name, type: 'VARCHAR', nullable: true }));

/** A Parquet file of rows that are set aside: in the scratch folder, or if shared, among the object's files. */
export interface Rejected {
  file: string;
  rows: number;
  isShared?: boolean;
}

/**
 * The rows that one load sets aside, in a table beside its target. They are committed just before the target is, and
 * under the number of that commit, so a load that is repeated after a crash replaces them instead of adding them again.
 */
export class Rejects {
  constructor(private readonly copy: Copy<LoadContext>) {}

  /** Holds on to a batch's rejects, which outlive the batch. */
  async keep({ sql, rows }: Batch): Promise<Rejected> {
    const { work } = this.copy.context;
    const file = work.file('parquet');
    await work.run(`COPY (SELECT _error, _row FROM (${sql})) TO ${quoteText(file)} (COMPRESSION zstd)`);
    return { file, rows };
  }

  /** Leaves a part's rejects for the step that commits. Staged rows would not do: they can be committed only once. */
  async share({ file, rows }: Rejected): Promise<Rejected> {
    const path = `parts/${randomUUID()}.parquet`;
    await this.copy.context.files.upload(file, path);
    return { file: path, rows, isShared: true };
  }

  /** False if another attempt has got further than this one. */
  async commit(rejected: readonly Rejected[], sequence: number): Promise<boolean> {
    const sink = await this.sink();
    const last = await sink.checkpoint();
    if (rejected.length === 0 && last?.state !== this.load()) return true;
    // Asked of a sink opened now, and after `last`: had a rival committed both tables since, this would see it.
    const { object, places, work } = this.copy.context;
    const context = { work, defaultName: object.id, writer: this.copy.writer, pathTemplate: object.sink?.path };
    const target = await (await places.sink(this.copy.sink, context)).checkpoint();
    if ((target?.sequence ?? 0) >= sequence) return false;
    const next = { sequence: (last?.sequence ?? 0) + 1, token: this.copy.context.token, rows: 0, state: this.load() };
    const staged = rejected.length > 0 ? [await sink.stage(this.write(), this.batchesOf(rejected))] : [];
    if ((await sink.commit(this.write(), staged, next)) === 'committed') return true;
    await sink.discard(staged).catch(() => undefined);
    return false;
  }

  private async *batchesOf(rejected: readonly Rejected[]): AsyncGenerator<Batch> {
    const { files, work, runId } = this.copy.context;
    const tags = `${quoteText(runId)} AS _run_id, ${quoteText(this.load())} AS _load`;
    for (const { file, rows, isShared } of rejected) {
      const local = isShared ? work.file('parquet') : file;
      if (isShared) await files.download(file, local);
      yield { sql: `SELECT *, ${tags} FROM read_parquet(${quoteText(local)})`, rows };
      await rm(local);
    }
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
