import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { configError, messageOf } from '../model/failure';

export interface YamlFile {
  value: unknown;
  /** The line of the key at a path, or of the nearest one above it that exists. */
  lineOf: (path: readonly (string | number)[]) => number;
}

/** Reads YAML or JSON as editors save it. A number that JavaScript would change, such as 007 or 2^63, stays text. */
export function readYaml(bytes: Buffer, name: string): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(decodeText(bytes).replace(/\r\n?/g, '\n'), {
    lineCounter,
    merge: true,
    prettyErrors: false,
  });
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error) throw configError('BAD_YAML', `${name}, line ${lineAt(error.pos[0])}: ${error.message}.`);

  visit(document, {
    Scalar(_key, scalar) {
      const { value, source = '' } = scalar;
      if (
        typeof value === 'number' &&
        /^-?\d+(\.\d+)?$/.test(source) &&
        String(value) !== source.replace(/\.0*$|(\.\d*?)0+$/, '$1')
      ) {
        scalar.value = source;
      }
    },
  });

  function lineOf(path: readonly (string | number)[]): number {
    if (path.length === 0) return 1;
    const parent = path.length === 1 ? document.contents : document.getIn(path.slice(0, -1), true);
    const key = isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === path.at(-1))?.key
      : undefined;
    const node = key ?? document.getIn(path, true);
    return isNode(node) ? lineAt(node.range?.[0]) : lineOf(path.slice(0, -1));
  }

  try {
    // Through JSON, which refuses an alias that contains itself. Aliases may repeat, but not multiply.
    const json = JSON.stringify(document.toJS({ maxAliasCount: Math.max(100, bytes.length / 4) })) as
      string | undefined;
    return { value: json === undefined ? undefined : JSON.parse(json), lineOf };
  } catch (cause) {
    throw configError('BAD_YAML', `${name}: ${messageOf(cause).split('\n')[0]}.`, cause);
  }
}

/** A text file as editors save it: UTF-8, UTF-16 with its mark, or Windows-1252. */
export function decodeText(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder('utf-16be').decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('windows-1252').decode(bytes);
  }
}
