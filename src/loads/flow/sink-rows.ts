import type { Workspace } from '../../duck/workspace';
import type { Column } from '../../model/column';
import type { FlowSink } from '../../model/flow-spec';
import { conform, noRows, type Relation } from './relation';
import { project } from './silver/projection';
import { Spool } from './spool';

/** Gathers what each of a flow's sinks is to get from one step. */
export class SinkRows {
  private constructor(
    readonly spools: ReadonlyMap<FlowSink, Spool>,
    private readonly columns: Column[],
  ) {}

  static async open(work: Workspace, sinks: readonly FlowSink[], columns: Column[]): Promise<SinkRows> {
    const spools = new Map<FlowSink, Spool>();
    for (const sink of sinks) {
      spools.set(sink, new Spool(work, await work.describe(project(sink, { sql: noRows(columns), columns }).sql)));
    }
    return new SinkRows(spools, columns);
  }

  async add(rows: Relation): Promise<void> {
    const { columns } = this;
    for (const [sink, spool] of this.spools)
      await spool.add(project(sink, { sql: conform(rows, columns), columns }).sql);
  }
}
