/** native/addon/system/system.h numbers the volumes and the calls. */
export interface VolumeBindings {
  /** Starts the thread that makes the calls, the first time. */
  startVolume(volume: number): number;
  /** A patience of -1 lasts until SIGTERM or SIGINT is pending. Neither buffer may be larger than 256 KiB. */
  callVolume(
    volume: number,
    patienceMs: number,
    call: number,
    fd: number,
    number: number,
    mode: number,
    given?: Buffer,
    answer?: Buffer,
  ): number;
}
