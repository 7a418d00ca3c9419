import type { PipelineSpec } from '../model/pipeline';
import type { Selection } from '../model/run';
import { orderByInputs } from './graph';
import { byPriority, type Listed } from './inventory';
import type { PlannedItem } from './plan';

export interface LeftOut {
  object: string;
  reason: string;
}

/** The objects that a selection takes, in priority order, and those within it that do not run. */
export function selectObjects(
  inventory: readonly Listed[],
  selection: Selection,
  pipelineOf: (name: string) => PipelineSpec | undefined,
): { selected: Listed[]; leftOut: LeftOut[] } {
  const named = selection.objects && new Set(selection.objects);
  const selected: Listed[] = [];
  const leftOut: LeftOut[] = [];
  for (const listed of inventory) {
    if (named?.has(listed.id) === false) continue;
    if (selection.pipeline !== undefined && listed.pipeline !== selection.pipeline) continue;
    if (!listed.enabled) {
      leftOut.push({ object: listed.id, reason: 'it is disabled' });
    } else if (!named && pipelineOf(listed.pipeline)?.paused) {
      leftOut.push({ object: listed.id, reason: `its pipeline "${listed.pipeline}" is paused` });
    } else {
      selected.push(listed);
    }
  }
  return { selected: selected.sort(byPriority), leftOut };
}

/** One item for each object, every input before what needs it. An input that is not selected is not waited for. */
export function planItems(selected: readonly Listed[]): PlannedItem[] {
  const byId = new Map(selected.map((listed) => [listed.id, listed]));
  const inputsOf = (listed: Listed) => (listed.error ? [] : listed.inputs.flatMap((id) => byId.get(id) ?? []));
  const { order } = orderByInputs(selected, (listed) => inputsOf(listed).sort(byPriority));
  const places = new Map(order.map((listed, place) => [listed, place]));
  return order.map((listed) => {
    const { id, connections, splits, error } = listed;
    return {
      object: id,
      needs: inputsOf(listed).flatMap((input) => places.get(input) ?? []),
      connections,
      splits,
      error,
    };
  });
}
