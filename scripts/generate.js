// Writes the reference of options and the JSON Schema from the table of options. `--check` fails if they are stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './root.js';

const contents = ['options/names', 'options/options', 'sources/yaml/program-keys', 'schema']
  .map((name) => `export * from './src/config/${name}.ts';`)
  .join('');
const { outputFiles } = await build({
  stdin: { contents, resolveDir: ROOT },
  bundle: true,
  format: 'esm',
  platform: 'node',
  write: false,
});
const table = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

function row(key) {
  const { short, placeholder, help, initial, scope } = table.optionOf(key);
  const name = initial === true ? table.flagOf(key).replace('--', '--[no-]') : table.flagOf(key);
  const flag = [short && `-${short},`, name, placeholder].filter(Boolean).join(' ').replaceAll('|', '\\|');
  return `| \`${flag}\` | \`${table.variableOf(key)}\`<br>\`${key}\` | ${table.defaultTextOf(key)} | ${scope} | ${help} |\n`;
}

const groups = Object.entries(table.OPTION_GROUPS).map(
  ([title, keys]) =>
    `\n## ${title}\n\n| Flag | Variable and file key | Default | Scope | Meaning |\n|---|---|---|---|---|\n${keys.map(row).join('')}`,
);
const programKeys = Object.entries(table.PROGRAM_KEYS).map(
  ([key, { defaultText, help }]) => `| \`${key}\` | ${defaultText} | ${help} |\n`,
);
const reference = `<!-- Written by \`npm run generate\` from src/config/options/options.ts. -->
# Options

[Settings](settings.md) says how to write the values, and [Behaviour](behaviour.md) how the options work together.

Each of several [programs](../guides/pools.md#several-programs) can have its own value of an option whose scope is "program". An option whose
scope is "supervisor" has one value for all of them.
${groups.join('')}
## Keys that only a program has

These go under \`programs:\` and a program's name, in the file. They have no flag and no variable.

| Key | Default | Meaning |
|---|---|---|
${programKeys.join('')}
## Other flags

| Flag | Meaning |
|---|---|
| \`--config FILE\` | Read settings and programs from a YAML, JSON or supervisord file. Also \`RUNAGAIN_CONFIG\` |
| \`-e N\` | Add one clean exit code |
| \`-v, --verbose\` | The same as \`--log-level debug\`, unless that flag is given too |
| \`-w\` | Warn when an orphan is reaped, as in tini |
| \`-p SIG\` | Receive this signal when runagain's parent dies, as in tini |
| \`-s\`, \`-c, --single-child\` | Accepted as in tini and dumb-init. Both are already the default |
| \`-h, --help\`, \`-V, --version\` | Print the help or the version |
`;

for (const [name, text] of [
  ['docs/reference/options.md', reference],
  ['runagain.schema.json', `${JSON.stringify(table.configSchema(), null, 2)}\n`],
]) {
  const path = join(ROOT, name);
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${name} is stale. Run npm run generate`);
    process.exitCode = 1;
  }
}
