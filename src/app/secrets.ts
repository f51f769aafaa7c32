// Gathers every variable that a run may hold, so that the secrets among them can be hidden in reports.
import type { Plan } from '../config/plan/plan.ts';
import { entriesOfFiles } from '../config/plan/run-variables.ts';
import { hideSecrets, secretsIn } from '../report/secrets.ts';
import { type Bytes, toText } from '../system/launch.ts';
import type { EnvFiles } from './env-files.ts';

export class Secrets {
  readonly #environment: readonly Bytes[];
  readonly #envFiles: EnvFiles;
  /** Those of every plan so far, since a run may outlive a reload. */
  readonly #ofPlans = new Set<Bytes>();

  constructor(environment: readonly Bytes[], plan: Plan, envFiles: EnvFiles) {
    this.#environment = environment;
    this.#envFiles = envFiles;
    this.learn(plan);
  }

  learn({ programs }: Plan): void {
    for (const { recipe, envFiles, settings } of programs) {
      for (const entry of [...recipe.variables, ...entriesOfFiles(envFiles)]) this.#ofPlans.add(entry);
      if (settings.backlogUrl !== null) this.#ofPlans.add(`RUNAGAIN_BACKLOG_URL=${settings.backlogUrl}`);
    }
  }

  /** Nothing is worked out until a run has failed, or has written a message. */
  readonly hide = (output: string): string => {
    if (output === '') return output;
    const entries = [...this.#environment, ...this.#ofPlans, ...this.#envFiles.seen];
    return hideSecrets(output, secretsIn(entries.map(toText)));
  };
}
