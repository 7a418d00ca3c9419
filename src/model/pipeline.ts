import { Cron } from 'croner';
import { z } from 'zod';
import { Time, TimeZone } from './time';

function isCron(pattern: string): boolean {
  try {
    return !pattern.includes(':') && new Cron(pattern).nextRun() !== null;
  } catch {
    return false;
  }
}

export const PipelineSpec = z
  .strictObject({
    description: z.string().optional().describe('A note for people.'),
    cron: z
      .string()
      .refine(isCron, 'must be a cron expression that can come due, such as "0 2 * * *"')
      .optional()
      .describe('When the timer starts it: minute, hour, day, month and weekday.'),
    timeZone: TimeZone.default('UTC').describe('The zone that `cron` is read in.'),
    start: Time.optional().describe('The start of the active period.'),
    end: Time.optional().describe('The end of the active period.'),
    paused: z.boolean().default(false).describe('A paused pipeline starts nothing.'),
  })
  .refine(({ start, end }) => !start || !end || start <= end, { path: ['end'], message: 'must not be before start' });
export type PipelineSpec = z.output<typeof PipelineSpec>;
