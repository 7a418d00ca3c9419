import type { PipelineSpec } from '../model/pipeline';
import type { Selection } from '../model/run';
import { orderByInputs } from './graph';
import { byPriority, type Listed } from './inventory';
import type { LeftOut, PlannedItem } from './plan';
import type { SlicePlanner } from './slices/slice-planner';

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

/**
 * One item for each object or slice, every input before what needs it. Between slices, `planner` decides what waits.
 * Otherwise an object waits for all the items of its inputs, and not for an input that is not selected.
 */
export function planItems(selected: readonly Listed[], planner?: SlicePlanner): PlannedItem[] {
  const byId = new Map(selected.map((listed) => [listed.id, listed]));
  const inputsOf = (listed: Listed) => (listed.error ? [] : listed.inputs.flatMap((id) => byId.get(id) ?? []));
  const items: PlannedItem[] = [];
  const places = new Map<Listed, number[]>();
  for (const listed of orderByInputs(selected, (listed) => inputsOf(listed).sort(byPriority)).order) {
    const { id, connections, splits } = listed;
    const timeline = planner?.timelines.get(id);
    const error = listed.error ?? timeline?.error;
    const awaited = inputsOf(listed).filter((input) => !timeline || !planner?.timelines.has(input.id));
    const item = { object: id, needs: awaited.flatMap((input) => places.get(input) ?? []), connections, splits, error };
    const first = items.length;
    if (timeline && !error) planner?.add(items, timeline, item);
    else items.push(item);
    places.set(
      listed,
      Array.from({ length: items.length - first }, (_item, at) => first + at),
    );
  }
  return items;
}
