// Gathers what the runtime can ask about the machine. Each part is loaded when it is first needed.
import type { Sensors } from '../runtime/ports.ts';
import type { Bytes } from '../system/launch.ts';
import type * as Activity from './activity/sensor.lazy.ts';
import type * as Capacity from './capacity.ts';
import { heartbeatOf } from './heartbeat.ts';
import type * as Inspect from './inspect.ts';
import { memorySampler } from './memory/memory-sampler.ts';
import type * as WaitFor from './wait-for.ts';

export function openSensors(environment: readonly Bytes[], tmpfsBytes: () => number): Sensors {
  return {
    heartbeatOf,
    activity: () => (require('./activity/sensor.lazy.ts') as typeof Activity).activitySensor,
    sampleMemory: memorySampler(tmpfsBytes),
    inspect: (pid) => (require('./inspect.ts') as typeof Inspect).inspect(pid),
    findDown: (targets, done) => (require('./wait-for.ts') as typeof WaitFor).findDown(targets, environment, done),
    shortageFor: (...given) => (require('./capacity.ts') as typeof Capacity).shortageFor(...given),
  };
}
