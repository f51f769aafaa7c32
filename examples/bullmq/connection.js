import { Redis } from 'ioredis';

const { REDIS_HOST = '127.0.0.1', REDIS_PORT = 6379 } = process.env;
const address = REDIS_HOST.startsWith('/') ? { path: REDIS_HOST } : { host: REDIS_HOST, port: Number(REDIS_PORT) };

// BullMQ's workers refuse a connection that gives up on a command.
export const connect = () => new Redis({ ...address, maxRetriesPerRequest: null });
