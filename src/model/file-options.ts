import { z } from 'zod';

/** The keys of `source` that folders and containers read. */
export const fileSourceOptions = {
  path: z.string().min(1).optional().describe('A file, a folder or a pattern with *, ** and ?.'),
  format: z
    .enum(['csv', 'json', 'jsonl', 'parquet', 'excel', 'delta', 'binary'])
    .optional()
    .describe("By default, from the files' extension."),
};
