import { execFile } from 'node:child_process';

/** Resolves to the program's stdout. A failure's error has its `code` and `stderr`. */
export function execute(program, args, input = '') {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (error) reject(Object.assign(error, { stdout, stderr }));
      else resolve(stdout);
    });
    // A program that reads nothing may be gone already; its exit code tells the rest.
    child.stdin.on('error', () => {}).end(input);
  });
}
