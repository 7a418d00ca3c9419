import { configError } from '../../model/failure';

const PIECE = /"(?:[^"\\]+|\\[^])*(?:"|\\?$)|-?\d[\d.eE+-]*|,\s*[\]}]/g;

/**
 * JSON as people leave it after editing a control table: with trailing commas, and line breaks inside strings.
 * A number that JavaScript would round is given as text. `what` names the text, for the message.
 */
export function parseLenientJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text.replace(PIECE, mend));
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw configError('BAD_JSON', `${what} is not valid JSON. Check its double quotes, commas and brackets.`);
  }
}

function mend(piece: string): string {
  if (piece.startsWith(',')) return piece.slice(1);
  if (piece.startsWith('"')) return piece.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
  return String(Number(piece)) === piece && Math.abs(Number(piece)) <= Number.MAX_SAFE_INTEGER ? piece : `"${piece}"`;
}
