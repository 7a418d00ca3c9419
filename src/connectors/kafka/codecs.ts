/** Decoders for the compressions that producers use and kafkajs lacks. */
import * as zlib from 'node:zlib';
import { permanentError } from '../../model/failure';

const LARGEST_BATCH = 256 * 1024 * 1024;
const JAVA_SNAPPY = Buffer.from('\x82SNAPPY\0', 'latin1');
const LZ4_MAGIC = 0x184d2204;

const damaged = () =>
  permanentError('KAFKA_BATCH_DAMAGED', 'A compressed batch of messages is damaged, or larger than 256 MB.');

/** Both formats are a series of literal bytes and copies of earlier output. */
class Decoder {
  at = 0;
  private output = Buffer.allocUnsafe(64 * 1024);
  private size = 0;

  constructor(readonly input: Buffer) {}

  /** A little-endian number. */
  number(bytes: number): number {
    if (this.at + bytes > this.input.length) throw damaged();
    this.at += bytes;
    return this.input.readUIntLE(this.at - bytes, bytes);
  }

  literal(length: number): void {
    if (this.at + length > this.input.length) throw damaged();
    this.reserve(length);
    this.size += this.input.copy(this.output, this.size, this.at, (this.at += length));
  }

  copy(distance: number, length: number): void {
    if (distance === 0 || distance > this.size) throw damaged();
    this.reserve(length);
    for (const end = this.size + length; this.size < end; this.size++)
      this.output[this.size] = this.output[this.size - distance] ?? 0;
  }

  result(): Buffer {
    return this.output.subarray(0, this.size);
  }

  private reserve(length: number): void {
    if (this.size + length <= this.output.length) return;
    if (this.size + length > LARGEST_BATCH) throw damaged();
    this.output = Buffer.concat([this.result()], Math.min(LARGEST_BATCH, 2 * (this.size + length)));
  }
}

/** One raw block, as librdkafka writes it, or the Java client's series of blocks with their lengths. */
export function decodeSnappy(input: Buffer): Buffer {
  const decoder = new Decoder(input);
  if (!input.subarray(0, JAVA_SNAPPY.length).equals(JAVA_SNAPPY)) snappyBlock(decoder, input.length);
  else {
    for (decoder.at = 16; decoder.at + 4 <= input.length;) {
      const length = input.readUInt32BE(decoder.at);
      snappyBlock(decoder, (decoder.at += 4) + length);
    }
  }
  return decoder.result();
}

function snappyBlock(decoder: Decoder, end: number): void {
  // The block starts with its size, seven bits to a byte.
  while (decoder.number(1) >= 0x80);
  while (decoder.at < end) {
    const tag = decoder.number(1);
    const [kind, length] = [tag & 3, tag >> 2];
    if (kind === 0) decoder.literal((length < 60 ? length : decoder.number(length - 59)) + 1);
    else if (kind === 1) decoder.copy(((tag >> 5) << 8) | decoder.number(1), (length & 7) + 4);
    else decoder.copy(decoder.number(kind === 2 ? 2 : 4), length + 1);
  }
}

/** An LZ4 frame. */
export function decodeLz4(input: Buffer): Buffer {
  const decoder = new Decoder(input);
  if (decoder.number(4) !== LZ4_MAGIC) throw damaged();
  const flags = decoder.number(1);
  const [hasBlockChecksums, hasContentSize] = [flags & 0x10, flags & 0x08];
  decoder.at += hasContentSize ? 10 : 2;
  for (let size = decoder.number(4); size !== 0; size = decoder.number(4)) {
    if (size >= 2 ** 31) decoder.literal(size - 2 ** 31);
    else lz4Block(decoder, decoder.at + size);
    if (hasBlockChecksums) decoder.at += 4;
  }
  return decoder.result();
}

function lz4Block(decoder: Decoder, end: number): void {
  const extended = (length: number) => {
    for (let more = length === 15 ? 255 : 0; more === 255; length += more) more = decoder.number(1);
    return length;
  };
  while (decoder.at < end) {
    const token = decoder.number(1);
    decoder.literal(extended(token >> 4));
    if (decoder.at < end) decoder.copy(decoder.number(2), extended(token & 15) + 4);
  }
}

export function decodeZstd(input: Buffer): Buffer {
  const { zstdDecompressSync } = zlib as { zstdDecompressSync?: (input: Buffer, options: object) => Buffer };
  if (zstdDecompressSync) return zstdDecompressSync(input, { maxOutputLength: LARGEST_BATCH });
  throw permanentError(
    'KAFKA_CODEC_MISSING',
    'The messages are compressed with zstd, which needs Node 22.15 or later.',
  );
}
