import pLimit from 'p-limit';
import { z } from 'zod';
import { toFailure } from '../model/failure';
import type { WrittenProject } from '../model/project';
import { ErrorView, type Selection } from '../model/run';
import { redact } from '../model/secrets';
import type { Services } from './app';
import { overlay } from './apply';
import { checkRows, readInventory } from './inventory';
import { withLoader } from './object-context';

const AT_ONCE = 8;

export const Validation = z.object({
  valid: z.boolean(),
  objects: z.array(z.object({ object: z.string(), error: ErrorView.optional(), warnings: z.array(z.string()) })),
});
export type Validation = z.output<typeof Validation>;

/** Checks enabled objects against their live sources and targets: as they are, or as `project` would make them. */
export async function validate(
  services: Services,
  selection: Selection,
  project?: WrittenProject,
): Promise<Validation> {
  const { rows, configuration } = project ? await overlay(services, project) : await readInventory(services);
  const selected = checkRows(rows, configuration).filter(
    ({ id, enabled, pipeline }) =>
      (selection.objects?.includes(id) ?? enabled) && (selection.pipeline ?? pipeline) === pipeline,
  );
  const limit = pLimit(AT_ONCE);
  const objects = await Promise.all(
    selected.map(({ id, spec, error }) =>
      limit(async () => {
        if (error || !spec) return { object: id, error, warnings: [] };
        try {
          return {
            object: id,
            warnings: await withLoader(services, spec, configuration, (loader, context) => loader.validate(context)),
          };
        } catch (thrown) {
          const { code, message } = toFailure(thrown);
          return { object: id, error: { code, message: redact(message) }, warnings: [] };
        }
      }),
    ),
  );
  return { valid: objects.every(({ error }) => !error), objects };
}
