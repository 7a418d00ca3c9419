import type { Cell } from './cell';

/** From `start` up to `end`, as offsets in a cell's text. */
export interface Span {
  start: number;
  end: number;
}

export interface Tags {
  spans: Span[];
  mistakes: { at: number; message: string }[];
  /** The one span is the whole cell, and no tag marks it. */
  isWhole?: boolean;
}

const TAG = /--[ \t]*(BEGIN|END)_LINEAGE\b/gi;
const UNCLOSED = '--BEGIN_LINEAGE has no --END_LINEAGE in the same cell or file, so the SQL after it was not read.';

/** What stands between the lineage tags of a cell. */
export function findTags({ text, language }: Cell): Tags {
  const tags: Tags = { spans: [], mistakes: [] };
  let open: { at: number; start: number } | undefined;
  for (const { index: at, 0: tag, 1: word = '' } of text.matchAll(TAG)) {
    const breakAt = text.indexOf('\n', at);
    const lineEnd = breakAt < 0 ? text.length : breakAt;
    const before = text.slice(text.lastIndexOf('\n', at) + 1, at);
    if (!isTag(before, text.slice(at + tag.length, lineEnd), language)) continue;
    if (word.toUpperCase() === 'BEGIN') {
      if (open) tags.mistakes.push({ at: open.at, message: UNCLOSED });
      open = { at, start: lineEnd };
    } else {
      if (open) tags.spans.push({ start: open.start, end: at });
      else tags.mistakes.push({ at, message: '--END_LINEAGE has no --BEGIN_LINEAGE before it.' });
      open = undefined;
    }
  }
  if (open) tags.mistakes.push({ at: open.at, message: UNCLOSED });
  return tags;
}

/** A tag starts its line or ends it. One that a comment or a string merely mentions does neither. */
function isTag(before: string, after: string, language: Cell['language']): boolean {
  const lead = before.trim();
  if (lead === '') return true;
  if (language === 'sql') return after.trim() === '' && !lead.includes('--') && !lead.includes('/*');
  return lead === '#' || lead === '//' || (/^[\s"')]*$/.test(after) && /(?:"""|''')$|^[^#"']*$/.test(lead));
}
