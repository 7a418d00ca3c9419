import { z } from 'zod';
import { holdsSecret, isReference } from './secrets';

export const MAX_CONCURRENCY = 50;
export const DEFAULT_CONCURRENCY = 20;

const NO_SECRET = 'holds a secret. Put it in a setting, and refer to that as "${NAME}"';
const ConnectionString = z
  .string()
  .min(1)
  .refine((text) => !holdsSecret(text), NO_SECRET);
const Secret = z.string().refine(isReference, NO_SECRET);

const common = {
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional().describe('The most loads that use it at once.'),
  description: z.string().optional().describe('A note for people.'),
};
const server = {
  ...common,
  connectionString: ConnectionString.describe('Usually a reference to a setting, as in "${CRM_URL}".'),
};

export const Connection = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('sqlite'), path: z.string().min(1).describe('The database file.'), ...common }),
  z.strictObject({ type: z.literal('postgres'), ...server }),
  z.strictObject({ type: z.literal('mysql'), ...server }),
  z.strictObject({ type: z.literal('sqlserver'), ...server }),
  z.strictObject({ type: z.literal('folder'), path: z.string().min(1).describe('The root folder.'), ...common }),
  z.strictObject({
    type: z.literal('blob'),
    container: z.string().min(3).describe('The container; created on the first write.'),
    path: z.string().optional().describe('A root folder inside the container.'),
    account: z.string().optional().describe("A storage account's name or Blob URL, reached by managed identity."),
    connectionString: ConnectionString.optional().describe("Without this or `account`, the app's own account."),
    ...common,
  }),
  z.strictObject({
    type: z.literal('sharing'),
    endpoint: z.string().min(1).describe('The `endpoint` of a Delta Sharing profile.'),
    token: Secret.describe("A reference to the setting that holds the profile's bearer token."),
    ...common,
  }),
  z.strictObject({
    type: z.literal('kafka'),
    brokers: z.string().min(1).describe('host:port, separated by commas.'),
    tls: z.boolean().optional().describe('Connect over TLS.'),
    ca: z.string().optional().describe('The PEM certificate to trust, usually a reference to a setting.'),
    mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']).optional().describe('The SASL mechanism.'),
    username: z.string().optional().describe('The SASL user.'),
    password: Secret.optional().describe('A reference to the setting that holds the SASL password.'),
    ...common,
  }),
]);
export type Connection = z.output<typeof Connection>;
export type ConnectionType = Connection['type'];
export type ConnectionOf<T extends ConnectionType> = Extract<Connection, { type: T }>;

/** The fields whose settings are hidden from logs, state and replies. */
export const SECRET_FIELDS: ReadonlySet<string> = new Set(['connectionString', 'password', 'token']);

export const holdsFiles = ({ type }: Connection): boolean => type === 'folder' || type === 'blob';
