import { tableId } from '../../model/flow';
import type { FlowSpec } from '../../model/flow-spec';
import type { FlowGraph } from './graph';

/**
 * Warnings for a silver flow that takes events from a table whose flow deletes rows. A row that is gone has no
 * sequence to order its delete by, so it is no event.
 */
export function lostDeletes(spec: FlowSpec, graph: FlowGraph): string[] {
  const source = spec.inputs[0]?.source;
  if (spec.layer !== 'silver' || !spec.cdc?.sequence_by || source?.kind !== 'delta') return [];
  return graph
    .writersOf(source.location)
    .filter(deletesRows)
    .map(
      ({ target }) =>
        `Keys that are deleted from ${tableId(target)} stay in ${tableId(spec.target)}, since a row's removal is no ` +
        'event. Keep the delete events in bronze and set apply_as_deletes in silver, or use ' +
        'silver_apply_changes_from_snapshot.',
    );
}

/** Type 2 only closes a deleted key's row, which silver sees as a change. */
function deletesRows({ cdc, inputs }: FlowSpec): boolean {
  if (!cdc) return inputs.some(({ source }) => 'isSnapshot' in source && source.isSnapshot);
  return cdc.scd_type === '1' && (!cdc.sequence_by || (cdc.apply_as_deletes ?? cdc.apply_as_truncates) !== undefined);
}
