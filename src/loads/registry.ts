import type { ObjectSpec } from '../model/object';
import { copyKind } from './copy/kind';
import { flowKind } from './flow/kind';
import type { Kind } from './kind';
import { lineageKind } from './lineage/kind';

/** Every kind of object. The first that matches a row is its kind, and a copy matches any. */
export const kinds: readonly Kind[] = [flowKind, lineageKind, copyKind];

export function kindOf(object: ObjectSpec): Kind {
  return kinds.find((kind) => kind.matches(object)) ?? copyKind;
}
