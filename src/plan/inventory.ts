import type { ObjectSpec } from '../model/object';
import type { ErrorView } from '../model/run';

/** One row of the control table after checking. An invalid one still says as much as it can of itself. */
export interface Listed {
  id: string;
  enabled: boolean;
  pipeline: string;
  priority: number;
  position: number;
  kind?: string;
  /** Set when the row fits the schema. It may still have an `error`. */
  spec?: ObjectSpec;
  error?: ErrorView;
  /** The objects that it depends on, declared or implied. */
  inputs: string[];
  connections: string[];
  splits?: boolean;
}

/** Highest priority first, then the order of insertion. */
export const byPriority = (a: Listed, b: Listed): number => b.priority - a.priority || a.position - b.position;
