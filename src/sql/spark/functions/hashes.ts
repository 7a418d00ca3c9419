import { unsupported } from '../refusal';
import { T } from '../types';
import { typed } from '../value';
import { custom, fn, type Library } from './define';

export const hashFunctions: Library = {
  md5: fn('binary', 'string', 'md5($1)'),
  'sha sha1': fn('binary', 'string', 'sha1($1)'),
  sha2: custom('binary, int!', ([bytes, { literal = '' }]) =>
    ['0', '256'].includes(literal)
      ? typed(`sha256(${bytes.sql})`, T.string)
      : unsupported('sha2 is supported for 256 bits only.'),
  ),
};
