import { Cron } from 'croner';
import { z } from 'zod';
import { anyCase } from './slices';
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
    timeZone: TimeZone.default('UTC').describe('The zone of `cron`, and of slices that name none.'),
    start: Time.optional().describe('The start of the active period. Slices need one.'),
    end: Time.optional().describe('The end of the active period.'),
    mode: anyCase(['scheduled', 'oneTime'])
      .default('scheduled')
      .describe('scheduled, or oneTime: it runs once, with its whole period as one slice.'),
    catchUp: z.boolean().default(true).describe('With false, slices that are over when it becomes active are Skipped.'),
    paused: z.boolean().default(false).describe('A paused pipeline starts nothing.'),
  })
  .refine(({ start, end }) => !start || !end || start <= end, { path: ['end'], message: 'must not be before start' })
  .refine(({ mode, cron }) => mode !== 'oneTime' || !cron, {
    path: ['cron'],
    message: 'does not apply to a one-time pipeline',
  });
export type PipelineSpec = z.output<typeof PipelineSpec>;
