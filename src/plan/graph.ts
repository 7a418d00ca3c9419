/**
 * Orders nodes so that each comes after its inputs. Otherwise they keep their order, and an input is pulled forward
 * to just before the first node that needs it. Also returns the groups of nodes that depend on each other.
 *
 * This is Tarjan's algorithm, with a stack of its own because a chain can be longer than the call stack.
 */
export function orderByInputs<T>(
  nodes: readonly T[],
  inputsOf: (node: T) => readonly T[],
): { order: T[]; cycles: T[][] } {
  const order: T[] = [];
  const cycles: T[][] = [];
  const visitedAt = new Map<T, number>();
  const placed = new Set<T>();
  const open: T[] = [];
  const path: { node: T; inputs: readonly T[]; next: number; lowest: number }[] = [];

  function enter(node: T): void {
    path.push({ node, inputs: inputsOf(node), next: 0, lowest: visitedAt.size });
    visitedAt.set(node, visitedAt.size);
    open.push(node);
  }

  for (const root of nodes) {
    if (!visitedAt.has(root)) enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const input = top.inputs[top.next++];
      if (input !== undefined) {
        const at = visitedAt.get(input);
        if (at === undefined) enter(input);
        else if (!placed.has(input)) top.lowest = Math.min(top.lowest, at);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, top.lowest);
      if (top.lowest !== visitedAt.get(top.node)) continue;
      const group = open.splice(open.lastIndexOf(top.node));
      if (group.length > 1 || top.inputs.includes(top.node)) cycles.push(group);
      for (const node of group) {
        placed.add(node);
        order.push(node);
      }
    }
  }
  return { order, cycles };
}
