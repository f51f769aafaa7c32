// Where a Laravel app has its queues, going by the config/queue.php and config/database.php that Laravel ships.
import { quote } from '../values/raw-setting.ts';
import { unescaped } from '../values/redis-url.ts';
import { type App, directoryOf, joinPath, redisUrlOf, Uncertain, type Variable } from './app.ts';
import { valueOf } from './arguments.ts';

/** As Laravel's `env()`: the environment beats the `.env` file beside `artisan`, and some words mean no value. */
function envOf({ arguments: given, path, variable, readText, readDotenv }: App): Variable {
  const usual = joinPath(directoryOf(path), '.env');
  const stage = valueOf(given, '--env') ?? variable('APP_ENV');
  const file = readDotenv(stage && readText(`${usual}.${stage}`) !== null ? `${usual}.${stage}` : usual);
  return (name) =>
    (variable(name) ?? file(name))?.replace(/^(null|\(null\)|empty|\(empty\))$/i, '').replace(/^(['"])(.*)\1$/s, '$2');
}

function requireRedis(app: App, env: Variable): void {
  const connection = app.arguments.positionals[0] || env('QUEUE_CONNECTION');
  if (!connection) throw new Uncertain('its command names no connection, and QUEUE_CONNECTION is not set');
  if (connection !== 'redis') throw new Uncertain(`its connection is ${quote(connection)}, and not "redis"`);
}

export function queues(app: App): readonly string[] {
  const env = envOf(app);
  requireRedis(app, env);
  return (valueOf(app.arguments, '--queue') || env('REDIS_QUEUE') || 'default').split(',');
}

/** The app's default Redis. What `REDIS_URL` leaves out comes from the other variables. */
export function defaultRedis(app: App): string {
  const env = envOf(app);
  const written = env('REDIS_URL');
  if (written && !URL.canParse(written)) throw new Uncertain('REDIS_URL is not a URL');
  const url = written ? new URL(written) : undefined;
  const [, hostScheme, host = ''] =
    /^(?:(\w+):\/\/)?(.*)$/s.exec(url?.hostname || env('REDIS_HOST') || '127.0.0.1') ?? [];
  const query = (name: string): string | null | undefined => url?.searchParams.get(name);
  const schemes = [url?.protocol, hostScheme, query('scheme'), env('REDIS_SCHEME')];
  return redisUrlOf({
    isSecure: schemes.some((scheme) => /^(tls|ssl|rediss):?$/i.test(scheme ?? '')),
    host,
    port: url?.port || env('REDIS_PORT') || '6379',
    user: query('username') || unescaped(url?.username ?? '') || env('REDIS_USERNAME') || '',
    password: query('password') || unescaped(url?.password ?? '') || env('REDIS_PASSWORD') || '',
    database: query('database') || url?.pathname.slice(1) || env('REDIS_DB') || '0',
  });
}

export function queueRedis(app: App): string {
  const env = envOf(app);
  requireRedis(app, env);
  const name = env('REDIS_QUEUE_CONNECTION') || 'default';
  if (name !== 'default') throw new Uncertain(`REDIS_QUEUE_CONNECTION names the connection ${quote(name)}`);
  return defaultRedis(app);
}

// What Laravel writes for the characters of Latin-1 and Latin Extended-A that are not a letter with an accent.
const SPELLINGS = new Map(
  '¢c £ps ¥yen ªa ºo ¹1 ²2 ³3 æae ðd øo þth ßss đd ħh ıi ĳij ĸk ŀl łl ŉn ŋn œoe ŧt ſs'
    .split(' ')
    .map((pair) => [pair.slice(0, 1), pair.slice(1)]),
);

/** As Laravel's `Str::slug`, for a name in the Latin alphabet. */
function slugOf(name: string, separator: string): string {
  const letters = name.normalize('NFD').toLowerCase().replaceAll('@', ' at ');
  const plain = letters.replace(/[^\p{ASCII}\s]/gu, (letter) => SPELLINGS.get(letter) ?? '');
  return (plain.replace(/[^a-z\d\s_-]/g, '').match(/[a-z\d]+/g) ?? []).join(separator);
}

/** config/database.php makes the prefix from the app's name, in a spelling that depends on the app's age. */
export function prefixesFrom(env: Variable): readonly string[] {
  const known = env('REDIS_PREFIX');
  if (known !== undefined) return [known];
  const name = env('APP_NAME') ?? 'laravel';
  return ['', `${slugOf(name, '_')}_database_`, `${slugOf(name, '-')}-database-`];
}

export function prefixes(app: App): readonly string[] {
  const env = envOf(app);
  const letters = (env('APP_NAME') ?? '').normalize('NFD').match(/[\p{L}\p{Sc}]/gu) ?? [];
  const isSpelt = letters.every((letter) => letter < '\x80' || SPELLINGS.has(letter.toLowerCase()));
  if (!isSpelt && env('REDIS_PREFIX') === undefined)
    throw new Uncertain('APP_NAME has letters that runagain cannot spell in ASCII as Laravel does');
  return prefixesFrom(env);
}
