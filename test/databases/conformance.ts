import type { Harness } from './harness';
import { sinkConformance } from './sink-conformance';
import { sourceConformance } from './source-conformance';

/** The tests that every database connector must pass. */
export function conformance(harness: Harness) {
  describe('as a source', () => sourceConformance(harness));
  describe('as a sink', () => sinkConformance(harness));
}
