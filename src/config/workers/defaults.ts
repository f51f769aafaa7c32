// Applies a known worker's defaults. They are the weakest source: any setting beats them.
import { OPTION_KEYS, OPTIONS, type Settings } from '../options/options.ts';
import { hasRange } from '../options/reconcile.ts';
import { type Layer, type Resolved, resolve } from '../options/resolve.ts';
import type { Machine } from '../plan/machine.ts';
import type { Program } from '../plan/plan.ts';
import { originOf, type Worker } from '../plan/worker.ts';
import { didYouMean } from '../values/nearest.ts';
import { type Findings, quote } from '../values/raw-setting.ts';
import { attempt, Uncertain } from './app.ts';
import { backlogDefaults, redisOf } from './backlog-defaults.ts';
import { hasOneConsumerName } from './messenger.ts';
import { type Recognised, recognise } from './recognise.ts';
import { type KnownWorker, WORKERS } from './table.ts';

/** Somebody who has said how the command repeats, or that it does not, has no use for a schedule. */
function repeatsAtOnce({ settings, origins }: Resolved): boolean {
  const isPaced = origins.restartDelay ?? origins.minUptime ?? origins.maxRuns;
  return settings.restart === 'always' && isPaced === undefined && !hasRange(settings);
}

function rowDefaults(row: KnownWorker, resolved: Resolved, where: string): Layer {
  const { settings, origins } = resolved;
  const schedule = repeatsAtOnce(resolved) ? row.schedule : undefined;
  // A stop lets a scheduled run finish unless a signal is named, and a named one would also undo a --rewrite.
  const choosesSignal =
    settings.schedule !== null || settings.rewrite.some(({ from }) => settings.stopOn.includes(from));
  const isScheduled = origins.schedule ? settings.schedule !== null : schedule !== undefined;
  const texts = {
    stopSignal: choosesSignal ? undefined : row.stopSignal,
    schedule,
    overlap: row.schedule && isScheduled ? 'true' : undefined,
  };
  const given = Object.entries(texts).filter(([key, text]) => text !== undefined && !(key in origins));
  return Object.fromEntries(given.map(([key, text]) => [key, { where, text }]));
}

/** A planned exit says that work is left. So it must not complete a job, and a single run passes it on. */
function plannedExits(codes: string, { settings, origins }: Resolved, findings: Findings): Partial<Settings> {
  // `-e` adds to the codes, and does not replace them.
  if (settings.restart === 'never' || (origins.cleanExitCodes ?? '-e') !== '-e') return {};
  if (settings.restart === 'always' || hasRange(settings)) {
    const planned = OPTIONS.cleanExitCodes.type.read({ where: '', text: codes }, findings) ?? [];
    return { cleanExitCodes: [...planned, ...settings.cleanExitCodes] };
  }
  const rules = OPTIONS.rules.type.read({ where: '', text: `PlannedExit:${codes}:Restart` }, findings) ?? [];
  return { rules: [...settings.rules, ...rules] };
}

function warnOfSharedConsumer(
  { app }: Recognised,
  { settings, origins, recipe, section }: Program,
  findings: Findings,
): void {
  const { instances, overlap } = settings;
  const hasSeveral = overlap || (instances !== null && instances !== 1);
  const isNumbered = (entry: string): boolean => /\$\(RUNAGAIN_(INSTANCE|RUN)\)/.test(entry);
  const differs = recipe.variables.some(isNumbered) || section?.environment?.text.includes('%(process_num)');
  if (!hasSeveral || differs || !hasOneConsumerName(app)) return;
  const harm = "Messenger's instances share one consumer name on Redis, so a message can be handled twice";
  const fix = "Set the transport's option consumer to '%env(HOSTNAME)%-%env(RUNAGAIN_INSTANCE)%'";
  findings.warning(origins.instances ?? origins.overlap ?? '', `${harm}. ${fix}`);
}

function workerOf(recognised: Recognised, { backlogPrefix }: Settings): Worker {
  const { name, row, app } = recognised;
  const orNull = <T>(value: T | Uncertain | undefined): T | null =>
    value instanceof Uncertain ? null : (value ?? null);
  return {
    name,
    title: row.title,
    redisUrl: orNull(attempt(() => redisOf(recognised))),
    keyPrefixes: backlogPrefix === null ? orNull(attempt(() => row.keyPrefixes?.(app))) : [backlogPrefix],
    activity: row.activity?.(app) ?? null,
    interruptsAfterMs: row.interruptsAfterMs?.(app) ?? null,
  };
}

function checkName({ settings: { worker }, origins }: Resolved, findings: Findings): void {
  const names = [...Object.keys(WORKERS), 'none'];
  if (worker === null || names.includes(worker)) return;
  const fix = didYouMean(worker, names, `Use one of ${names.join(', ')}`);
  findings.problemOnce(origins.worker ?? '', `${quote(worker)} is not a known worker. ${fix}`);
}

export function withWorker(program: Program, machine: Machine, findings: Findings): Program {
  checkName(program, findings);
  // A supervisord file keeps supervisord's rules, unless it names the worker.
  const recognised = program.section && program.settings.worker === null ? null : recognise(program, machine);
  if (!recognised) return program;
  const { row } = recognised;
  const where = originOf(recognised);
  const { settings, origins } = resolve([rowDefaults(row, program, where)], findings, program);
  const derived = {
    ...(row.plannedExitCodes && plannedExits(row.plannedExitCodes, program, findings)),
    ...backlogDefaults(recognised, program, findings),
  };
  const derivedOrigins = OPTION_KEYS.filter((key) => key in derived).map((key) => [
    key,
    key in origins ? `${where}, ${origins[key]}` : where,
  ]);
  if (row.pitfalls?.includes('shared-consumer')) warnOfSharedConsumer(recognised, program, findings);
  return {
    ...program,
    settings: {
      ...settings,
      ...derived,
      leftovers: row.leftovers ?? settings.leftovers,
      jobTimeoutCode: row.jobTimeoutCode ?? null,
    },
    origins: { ...origins, ...Object.fromEntries(derivedOrigins) },
    worker: workerOf(recognised, settings),
  };
}
