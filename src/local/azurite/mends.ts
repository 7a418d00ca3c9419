import type { Server } from 'node:http';
import { createRequire } from 'node:module';

interface BatchParser {
  deserializeBatchRequest: (this: BatchParser, text: string) => unknown;
}

/** Mends two faults in how Azurite's Table service reads text. Azure has neither. */
export function mendTableRequests(server: Server): void {
  // Outside a batch it decodes a body chunk by chunk, which damages a character that lies across two.
  server.prependListener('request', (request) => {
    if (!/\/\$batch(\?|$)/.test(request.url ?? '')) request.setEncoding('utf8');
  });

  // In a batch it finds each row with a pattern that stops at Unicode's line and paragraph separators.
  const batches = createRequire(__filename)('azurite/dist/src/table/batch/TableBatchSerialization') as {
    TableBatchSerialization: { prototype: BatchParser };
  };
  const parser = batches.TableBatchSerialization.prototype;
  const { deserializeBatchRequest } = parser;
  parser.deserializeBatchRequest = function (text) {
    return deserializeBatchRequest.call(this, text.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029'));
  };
}
