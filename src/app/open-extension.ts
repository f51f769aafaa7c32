// Loads the extension that stands in for supervisord.
import type { Extension, Supervisor } from '../runtime/extension-port.ts';
import type * as Supervisord from '../supervisord/extension.lazy.ts';
import { Refusal } from '../system/errors.ts';
import type { Context } from '../cli/context.ts';

export async function openExtension(supervisor: Supervisor, context: Context): Promise<Extension> {
  try {
    return await (require('../supervisord/extension.lazy.ts') as typeof Supervisord).openExtension(supervisor, context);
  } catch (error) {
    // `instanceof Refusal` does not cross bundles.
    throw error instanceof Error && 'isRefusal' in error ? new Refusal(error.message) : error;
  }
}
