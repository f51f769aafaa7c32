// The frameworks' own commands that nobody means to repeat. An app's command may well be a worker, so only whole names count.
import { realCommandOf } from '../workers/real-command.ts';

export type OneOffKind = 'migration' | 'console';

interface Framework {
  readonly programs: readonly string[];
  /** Its flags that take the next word as their value. */
  readonly withValue?: RegExp;
  /** It runs every task that it is given, and each must match this. */
  readonly everyTask?: RegExp;
  /** Seeders and the like count as migrations. */
  readonly migration: RegExp;
  readonly console?: RegExp;
}

const FRAMEWORKS: readonly Framework[] = [
  { programs: ['artisan'], withValue: /^--env$/, migration: /^(migrate(:[\w-]+)?|db:seed)$/, console: /^tinker$/ },
  { programs: ['console'], withValue: /^(-e|--env)$/, migration: /^(doctrine:migrations:migrate|d:m:m)$/ },
  {
    programs: ['rails', 'rake'],
    everyTask: /^db:/,
    migration: /^db:(migrate|prepare|seed|setup|rollback|schema:load)(:[\w:]+)?$/,
    console: /^(console|c)$/,
  },
  { programs: ['manage.py', 'django', 'django-admin'], migration: /^(migrate|collectstatic)$/, console: /^shell$/ },
  { programs: ['alembic'], withValue: /^(-[cnx]|--config|--name)$/, migration: /^(upgrade|downgrade)$/ },
  { programs: ['prisma'], migration: /^migrate$/ },
];

export function oneOffKindOf(command: readonly string[]): OneOffKind | null {
  const { words } = realCommandOf(command);
  const framework = FRAMEWORKS.find(({ programs }) => programs.includes(words[0] ?? ''));
  if (!framework) return null;
  const { withValue, everyTask, migration, console } = framework;
  const names = words.filter((word, at) => at > 0 && !/^-|=/.test(word) && !withValue?.test(words[at - 1] ?? ''));
  const [first = ''] = names;
  if (console?.test(first)) return 'console';
  const isMigration = everyTask
    ? names.every((name) => everyTask.test(name)) && names.some((name) => migration.test(name))
    : migration.test(first);
  return isMigration ? 'migration' : null;
}
