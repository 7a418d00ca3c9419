import type { Write } from '../../connectors/sink';
import type { Batch } from '../../duck/batch';
import { quoteName } from '../../duck/quote';
import type { Column } from '../../model/column';
import type { FlowSpec } from '../../model/flow-spec';
import type { LoadContext } from '../kind';
import { ChangeCapture } from './cdc/apply';
import type { FlowContext } from './context';
import { ERROR_COLUMN, Expectations } from './expectations';
import type { Rows } from './feeds/feed';
import type { Intake } from './intake';
import { column, conform, mapBatches, noRows } from './relation';
import { project } from './silver/projection';
import { openTransform } from './silver/transform';
import { Spool } from './spool';
import type { FlowState, Parcel } from './state';
import type { Draft } from './step-files';

/** Ends a step whose columns' types were guessed from too few rows. */
export class WrongGuess extends Error {}

export interface StepInput {
  spec: FlowSpec;
  intake: Intake;
  state: FlowState;
  /** The target's columns, for a step whose input says nothing of them. */
  existing: Column[];
  files: Pick<Draft, 'fetch' | 'keep'>;
  context: FlowContext & Pick<LoadContext, 'progress'>;
}

/** What a step adds to the state, and says of itself. */
export interface StepEffects extends Pick<FlowState, 'changeLog' | 'outbox'> {
  counts: Record<string, number>;
}

/** One step's rows on their way to the target. `finish` may be called when `batches` has ended. */
export interface Step {
  write: Write;
  batches: AsyncIterable<Batch>;
  finish(): Promise<StepEffects>;
}

/** Transformation, then the sinks' copies, then expectations, then change capture. */
export async function openStep(input: StepInput): Promise<Step> {
  const { spec, intake, state, existing, files, context } = input;
  const { work } = context;
  const transform = intake.columns.length > 0 ? await openTransform(spec, context) : undefined;
  const rows = (await transform?.(intake)) ?? intake;
  const isRebuild = state.startsOver === true || (intake.isWhole === true && !spec.cdc);
  const mode = { kind: isRebuild ? 'replace' : 'append' } as const;
  const clearsQuarantine = state.startsOver === true || (intake.isWhole === true && intake.restates === true);
  if (rows.columns.length === 0) {
    // Nothing is known of the rows but that there are none.
    const finish = async () => ({
      changeLog: state.changeLog,
      outbox: clearsQuarantine
        ? [await parcelOf(new Spool(work, [...existing, ERROR_COLUMN]), input, { replaces: true })]
        : [],
      counts: {},
    });
    return { write: { columns: existing, mode }, batches: rows.batches, finish };
  }

  const sinks = await openSinks(input, rows.columns);
  const expectations = new Expectations(
    work,
    spec.rules,
    rows.columns,
    spec.transform ? undefined : intake.rescuedColumn,
  );
  let [read, malformed] = [0, 0];
  const kept = mapBatches(rows.batches, async (batch) => {
    if (!intake.news) await sinks.add(batch);
    if (batch.rejected)
      await expectations.quarantined.add(malformedSql(batch.rejected.sql, intake, expectations.quarantined.columns));
    malformed += batch.rejected?.rows ?? 0;
    context.progress((read += batch.rows));
    // A wrong guess can be why a rule fails, so it is looked at either way.
    return expectations.keep(batch).finally(() => {
      if (intake.isGuess && expectations.counts.rescued) throw new WrongGuess();
    });
  });
  const capture =
    spec.cdc &&
    new ChangeCapture({ ...intake, ...context, rules: spec.cdc, log: state.changeLog, columns: rows.columns, files });

  async function finish(): Promise<StepEffects> {
    if (intake.news && transform && spec.sinks.length > 0)
      await sinks.addAll(await transform({ ...intake, batches: intake.news }));
    const { quarantined } = expectations;
    for (const warning of expectations.warnings()) context.warn(warning);
    const { rescued } = expectations.counts;
    if (rescued)
      context.warn(
        `${rescued} of the rows have fields that do not fit the schema. They are in ${intake.rescuedColumn}.`,
      );
    if (malformed > 0) context.warn(`${malformed} malformed records went to ${spec.quarantine.table}.`);
    const outbox =
      quarantined.rows > 0 || clearsQuarantine
        ? [await parcelOf(quarantined, input, { replaces: clearsQuarantine })]
        : [];
    const counts = { ...expectations.counts, ...(quarantined.rows > 0 && { quarantined: quarantined.rows }) };
    for (const [sink, spool] of sinks.spools) {
      Object.assign(counts, { [`sink.${sink}`]: spool.rows });
      if (spool.rows > 0) outbox.push(await parcelOf(spool, input, { sink, replaces: false }));
    }
    const captured = capture?.result();
    return { changeLog: captured?.log, outbox, counts: { ...counts, ...captured?.counts } };
  }

  if (!capture) return { write: { columns: rows.columns, mode }, batches: kept, finish };
  return { write: isRebuild ? { ...capture.write, mode } : capture.write, batches: capture.apply(kept), finish };
}

async function parcelOf(
  spool: Spool,
  { files }: StepInput,
  address: Pick<Parcel, 'sink' | 'replaces'>,
): Promise<Parcel> {
  return { ...address, columns: spool.columns, rows: spool.rows, file: await files.keep(await spool.merge()) };
}

/** Gathers what each sink is to get. */
async function openSinks({ spec, context: { work } }: StepInput, columns: Column[]) {
  const spools = new Map<string, Spool>();
  for (const sink of spec.sinks) {
    spools.set(sink.name, new Spool(work, await work.describe(project(sink, { sql: noRows(columns), columns }).sql)));
  }
  async function add({ sql }: Batch): Promise<void> {
    for (const sink of spec.sinks) await spools.get(sink.name)?.add(project(sink, { sql, columns }).sql);
  }
  async function addAll(rows: Rows): Promise<void> {
    for await (const batch of rows.batches)
      await add({ ...batch, sql: conform({ ...batch, columns: rows.columns }, columns) });
  }
  return { spools, add, addAll };
}

/** A record that could not be read at all goes to quarantine as its text, with the reason. */
function malformedSql(rejected: string, { rescuedColumn = '' }: Intake, columns: readonly Column[]): string {
  const sql = `SELECT _error, json_object('_corrupt_record', _row) AS ${quoteName(rescuedColumn)} FROM (${rejected})`;
  return conform({ sql, columns: [ERROR_COLUMN, column(rescuedColumn, 'VARCHAR')] }, columns);
}
