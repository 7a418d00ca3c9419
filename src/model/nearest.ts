import { distance } from 'fastest-levenshtein';

/** The known name closest to a mistyped one, ignoring case. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  const typed = name.slice(0, 200).toLowerCase();
  let best: { name: string; distance: number } | undefined;
  for (const candidate of known) {
    const away = distance(typed, candidate.toLowerCase());
    if (!best || away < best.distance) best = { name: candidate, distance: away };
  }
  return best?.name;
}

/** A sentence to end a message with, starting with a space; empty when nothing is known. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const closest = nearest(name, known);
  return closest === undefined ? '' : ` Did you mean "${closest}"?`;
}
