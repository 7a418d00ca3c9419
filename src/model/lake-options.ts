import { z } from 'zod';

/** The keys of `sink` that folders and containers read. */
export const lakeSinkOptions = {
  path: z.string().min(1).optional().describe("The target's folder; by default the object's id."),
  format: z.enum(['delta', 'parquet', 'csv', 'jsonl', 'binary']).optional().describe('`delta` by default.'),
};
