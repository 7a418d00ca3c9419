import { Readable } from 'node:stream';
import type { Client, Connection, Submittable } from 'pg';
import { type Chunk, CHUNK_BYTES } from '../../duck/spool';

/**
 * Runs `COPY ... TO STDOUT`, and gives its output in chunks of whole rows. PostgreSQL sends each row as one message,
 * so rows are counted and kept whole without scanning their text. The socket is paused while the reader is behind.
 */
export function copyOut(client: Client, statement: string): AsyncIterable<Chunk> {
  const socket = client.connection.stream;
  const chunks = new Readable({ objectMode: true, highWaterMark: 2, read: () => socket.resume() });
  let buffer = Buffer.allocUnsafe(16 * 1024);
  let [used, rows] = [0, 0];

  function flush(): void {
    if (rows > 0 && !chunks.push({ data: buffer.subarray(0, used), rows } satisfies Chunk)) socket.pause();
    [used, rows] = [0, 0];
  }

  const handlers = {
    submit(connection: Connection) {
      connection.query(statement);
    },
    handleCopyData({ chunk }: { chunk: Buffer }) {
      if (used + chunk.length > buffer.length) {
        flush();
        buffer = Buffer.allocUnsafe(Math.max(CHUNK_BYTES, chunk.length));
      }
      buffer.set(chunk, used);
      used += chunk.length;
      rows++;
    },
    handleCommandComplete: flush,
    handleReadyForQuery() {
      chunks.push(null);
      socket.resume();
    },
    handleError(error: Error) {
      chunks.destroy(error);
      socket.resume();
    },
  };
  // The iterator raises the error. Without a listener, one that came before the first read would end the process.
  chunks.on('error', () => undefined);
  client.query(handlers as Submittable);
  return chunks;
}
