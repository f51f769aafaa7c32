export const SUBCOMMAND_NAMES = [
  'check',
  'status',
  'logs',
  'install',
  'restart',
  'pause',
  'resume',
  'scale',
  'help',
] as const;
