// All that differs between a file that is run by the name `supervisord` and one that is given to `runagain --config`.
import type { RawText } from '../../values/raw-setting.ts';

/** supervisord's flags, by the key of [supervisord] that each takes the place of. */
export type Overrides = Readonly<Record<string, RawText>>;

export interface Usage {
  readonly overrides: Overrides;
  /** The file decides whether to go into the background, and the supervisor outlives its programs. */
  readonly isDaemon: boolean;
  readonly opensPort: boolean;
  /** Output for which the file names no file goes to our stdout and stderr, and not to files that we name. */
  readonly showsUnnamedOutput: boolean;
  /** A named state directory carries pauses over to the next container. supervisord remembers no stopped program. */
  readonly remembersPauses: boolean;
}

const UNDER_CONFIG: Usage = {
  // runagain's own log tells what supervisord's would print.
  overrides: { nodaemon: { where: '--config', text: 'true' }, silent: { where: '--config', text: 'true' } },
  isDaemon: false,
  opensPort: false,
  showsUnnamedOutput: true,
  remembersPauses: true,
};

/** `flags` is null unless runagain was called by the name `supervisord`. */
export function usageOf(flags: Overrides | null): Usage {
  if (flags === null) return UNDER_CONFIG;
  return { overrides: flags, isDaemon: true, opensPort: true, showsUnnamedOutput: false, remembersPauses: false };
}
