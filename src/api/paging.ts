import { z } from 'zod';

export const pageQuery = (usual: number, most: number) => ({
  limit: z.coerce.number().int().min(1).max(most).default(usual).describe('The most to return.'),
  after: z.string().max(400).optional().describe("The last page's `next`."),
});

export const Next = z.string().optional().describe('Set when there is more: pass it as `after`.');

/** One page of a list that is already in memory. */
export function pageOf<T>(
  all: readonly T[],
  { limit, after }: { limit: number; after?: string },
): { page: T[]; next?: string } {
  const from = Math.max(0, Number(after) || 0);
  return { page: all.slice(from, from + limit), next: from + limit < all.length ? String(from + limit) : undefined };
}
