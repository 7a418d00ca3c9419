import type { Json } from '../model/json';
import type { ErrorView, SliceRange } from '../model/run';

/** How a load was divided into parts. */
export interface Split {
  plan: Json;
  parts: Json[];
  madeAt: number;
  /** By index, the parts that an earlier run has already loaded. */
  carried?: Record<number, { rows: number; bytes: number; output?: Json }>;
}

export interface PlannedItem {
  object: string;
  slice?: SliceRange;
  /** The places in the plan of the items that must succeed first. They all come earlier. */
  needs?: number[];
  connections: string[];
  /** How many slices of its object may load at once; 1 by default. */
  concurrency?: number;
  /** It asks to be split, so idle workers stay for its parts. */
  splits?: boolean;
  /** A rerun goes on with the split that the failed run began. */
  resume?: Split;
  /** The item fails without loading, because its row is invalid. */
  error?: ErrorView;
}

/** The most items in a run. It keeps the top orchestration's history under 500 events. */
export const MAX_ITEMS = 250_000;
