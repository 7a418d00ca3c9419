import type { Cluster as Brokers, Kafka, SASLOptions } from 'kafkajs';
import { configError, messageOf, PenstockError, permanentError, transientError } from '../../model/failure';
import { isRecord } from '../../model/json';
import type { Cluster } from './cluster';
import { decodeLz4, decodeSnappy, decodeZstd } from './codecs';

export const READ_COMMITTED = 1;

export async function newClient({ brokers, tls, sasl, timeoutMs = 60_000 }: Cluster): Promise<Kafka> {
  const { CompressionCodecs, CompressionTypes, Kafka, logLevel } = await import('kafkajs');
  CompressionCodecs[CompressionTypes.Snappy] = () => ({ decompress: decodeSnappy });
  CompressionCodecs[CompressionTypes.LZ4] = () => ({ decompress: decodeLz4 });
  CompressionCodecs[CompressionTypes.ZSTD] = () => ({ decompress: decodeZstd });
  return new Kafka({
    clientId: 'penstock',
    brokers,
    ssl: tls,
    sasl: sasl as SASLOptions | undefined,
    connectionTimeout: 10_000,
    requestTimeout: timeoutMs,
    // A load is retried as a whole, so these only have to reach each bootstrap broker.
    retry: { retries: Math.max(2, brokers.length), initialRetryTime: 100, maxRetryTime: 2000 },
    logLevel: logLevel.NOTHING,
  });
}

/**
 * The pool of broker connections inside kafkajs. Its public consumer reads only as a member of a group, which costs a
 * rebalance for each batch and a right that a reader may lack. This relies on the pinned version.
 */
export async function openBrokers(cluster: Cluster): Promise<Brokers> {
  const client = await newClient(cluster);
  const key = Object.getOwnPropertySymbols(client).find(
    ({ description }) => description === 'private:Kafka:createCluster',
  );
  const create = key && (client as unknown as Record<symbol, (options: object) => Brokers>)[key];
  if (!create) throw permanentError('KAFKA_ERROR', 'This version of kafkajs is not supported. Run npm ci.');
  return create({ allowAutoTopicCreation: false, isolationLevel: READ_COMMITTED, metadataMaxAge: 300_000 });
}

/** Classifies an error of kafkajs, which wraps the cause once its retries run out. Others pass as they are. */
export function kafkaFailure(error: unknown, cluster: Cluster, topics: string): unknown {
  let cause = error;
  while (isRecord(cause) && !(cause instanceof PenstockError) && isRecord(cause.cause)) cause = cause.cause;
  if (cause instanceof PenstockError) return cause;
  if (!isRecord(error) || !isRecord(cause) || !String(error.name).startsWith('KafkaJS')) return error;
  const message = `Kafka at ${cluster.brokers.join(',')}, topic ${topics}: ${messageOf(cause).replace(/\.$/, '')}.`;
  const kind = `${String(cause.name)} ${String(cause.type)}`;
  if (/UNKNOWN_TOPIC/.test(kind))
    return configError('KAFKA_TOPIC_MISSING', `${message} Check the topic's name.`, error);
  if (/SASL|AUTHORIZATION/.test(kind))
    return permanentError('ACCESS_DENIED', `${message} Check the user, its password and its rights.`, error);
  if (/certificate/i.test(messageOf(cause)))
    return permanentError('TLS_REFUSED', `${message} Check the certificates that are trusted.`, error);
  // An offset that expired during a read is reported, or passed over, when the retry plans the read again.
  if (cause.retriable === true || /OffsetOutOfRange|Connection|Timeout/.test(kind))
    return transientError('UNAVAILABLE', message, error);
  return permanentError('KAFKA_ERROR', message, error);
}
