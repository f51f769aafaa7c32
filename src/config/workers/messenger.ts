// What can be told about a Messenger consumer. Its command names a transport, which only the app's container resolves.
import { unescaped } from '../values/redis-url.ts';
import { type App, directoryOf, fillIn, joinPath, redisUrlOf, Uncertain } from './app.ts';

const rootOf = ({ path }: App): string => directoryOf(directoryOf(path));

/** The strongest first. */
function dotenvFiles(app: App): readonly string[] {
  const environment = app.variable('APP_ENV') ?? 'prod';
  const names = [`.env.${environment}.local`, `.env.${environment}`, '.env.local', '.env'];
  return names.map((name) => joinPath(rootOf(app), name));
}

/** The variable that Symfony's recipe sets up. An app with several transports may use another. */
function usualDsn(app: App): string {
  const written = (name: string): string | undefined =>
    app.variable(name) ??
    dotenvFiles(app)
      .map((path) => app.readDotenv(path)(name))
      .find(Boolean);
  return fillIn(written('MESSENGER_TRANSPORT_DSN') ?? '', written);
}

export function redis(app: App): string {
  const dsn = usualDsn(app);
  if (!/^(redis|valkey)s?:/.test(dsn) || !URL.canParse(dsn)) throw new Uncertain('its transport is not known');
  const { protocol, hostname, port, pathname, username, password, searchParams } = new URL(dsn);
  return redisUrlOf({
    isSecure: /(rediss|valkeys):/.test(protocol),
    host: hostname || pathname,
    port: port || '6379',
    user: password && unescaped(username),
    password: unescaped(password || username) || (searchParams.get('auth') ?? ''),
    database: searchParams.get('dbindex') ?? '0',
  });
}

/** Whether its transport is Redis, and nothing in its files names a consumer after the instance. */
export function hasOneConsumerName(app: App): boolean {
  const packages = ['yaml', 'php'].map((kind) => joinPath(rootOf(app), `config/packages/messenger.${kind}`));
  const withoutComments = (path: string): string => app.readText(path)?.replace(/(^|\s)(#|\/\/ ).*/g, '$1') ?? '';
  const settings = [usualDsn(app), ...packages.map(withoutComments)].join('\n');
  const all = [settings, ...dotenvFiles(app).map(withoutComments)].join('\n');
  return /\b(redis|valkey)s?:\/\//.test(settings) && !/RUNAGAIN_(INSTANCE|RUN)\b/.test(all);
}
