import { createServer } from 'node:net';
import { closeLater } from '../support/places';

const MESSAGES = {
  0x01: 'HELLO',
  0x02: 'GOODBYE',
  0x0f: 'RESET',
  0x10: 'RUN',
  0x11: 'BEGIN',
  0x12: 'COMMIT',
  0x3f: 'PULL',
};
const [SUCCESS, FAILURE] = [0x70, 0x7f];

/** A reply with a map of short strings, in one chunk. */
function reply(tag, fields = {}) {
  const strings = Object.entries(fields)
    .flat()
    .map((text) => Buffer.concat([Buffer.from([0xd0, text.length]), Buffer.from(text)]));
  const body = Buffer.concat([Buffer.from([0xb1, tag, 0xa0 + strings.length / 2]), ...strings]);
  return Buffer.concat([Buffer.from([body.length >> 8, body.length & 0xff]), body, Buffer.alloc(2)]);
}

/** Speaks just enough Bolt 5.0 to record what Neo4j's driver sends. It runs no Cypher. */
export async function serveBolt(password) {
  const messages = [];
  const answer = (bytes) => {
    const message = { name: MESSAGES[bytes[1]], text: bytes.toString() };
    messages.push(message);
    if (message.name !== 'HELLO') return message.name === 'GOODBYE' ? Buffer.alloc(0) : reply(SUCCESS);
    if (message.text.includes(password)) return reply(SUCCESS, { server: 'Neo4j/5.0.0', connection_id: 'bolt-1' });
    return reply(FAILURE, { code: 'Neo.ClientError.Security.Unauthorized', message: 'Wrong password.' });
  };
  const server = createServer((socket) => {
    let unread = Buffer.alloc(0);
    let chunks = [];
    socket.on('error', () => undefined);
    socket.once('data', () => {
      socket.write(Buffer.from([0, 0, 0, 5]));
      socket.on('data', (data) => {
        unread = Buffer.concat([unread, data]);
        while (unread.length >= 2 && unread.length >= 2 + unread.readUInt16BE(0)) {
          const end = 2 + unread.readUInt16BE(0);
          if (end > 2) chunks.push(unread.subarray(2, end));
          else socket.write(answer(Buffer.concat(chunks)));
          if (end === 2) chunks = [];
          unread = unread.subarray(end);
        }
      });
    });
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  closeLater({ close: () => server.close() });
  return { url: `bolt://127.0.0.1:${server.address().port}`, messages };
}
