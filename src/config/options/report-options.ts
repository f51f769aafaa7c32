// The options that say what runagain logs, keeps and serves.
import * as is from '../values/syntaxes.ts';
import { oneOf, optional, scalar } from '../values/value-type.ts';
import { supervisorOption } from './option.ts';

export const reportOptions = {
  logLevel: supervisorOption(
    'LEVEL',
    scalar(oneOf(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'], { warning: 'warn' })),
    'info',
    'How much runagain itself says on stderr: `debug`, `info`, `warn`, `error` or `silent`',
  ),
  logFormat: supervisorOption(
    'FORMAT',
    scalar(oneOf(['json', 'text'])),
    'json',
    "Write runagain's own lines as `json` or `text`",
    {
      defaultText: 'text on a terminal, else json',
    },
  ),
  stateDir: supervisorOption<string | null | { readonly automatic: true }>(
    'DIR',
    { ...optional(is.path), print: (value) => (typeof value === 'object' && value ? 'automatic' : (value ?? 'none')) },
    { automatic: true },
    "Where status, history and each run's output are kept, or `none`. A named one outlives the container",
    { defaultText: '$TMPDIR/runagain-UID' },
  ),
  keepRuns: supervisorOption('N', scalar(is.wholeNumber(1, 1000)), 20, 'Keep the output of this many runs'),
  logMaxSize: supervisorOption(
    'SIZE',
    scalar(is.sizeFrom(1000)),
    16 * 1024 * 1024,
    'Keep at most this much output, for all runs together',
  ),
  terminationLog: supervisorOption(
    'PATH',
    optional(is.path),
    '/dev/termination-log',
    'Where the termination message goes, or `none`',
    { defaultText: '/dev/termination-log, if it exists' },
  ),
  terminationFormat: supervisorOption(
    'FORMAT',
    scalar(oneOf(['text', 'json'])),
    'text',
    'Write the termination message as `text` or `json`',
  ),
  terminationOutput: supervisorOption(
    null,
    scalar(is.yesOrNo),
    true,
    "Put the command's last output in the termination message",
  ),
  listen: supervisorOption(
    '[HOST:]PORT',
    optional(is.address),
    null,
    'Serve `/livez`, `/readyz`, `/status` and `/metrics`',
  ),
};
