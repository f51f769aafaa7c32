// What a supervisord file asks for and does not get.
import { Findings } from '../../values/raw-setting.ts';
import { entryOf, type Sections } from '../../plan/supervisord/ini.ts';
import { kindOf } from './keys.ts';
import { resultHandlerOf } from './listener.ts';
import { serverHeaders } from './main-section.ts';
import type { SectionReader } from './section.ts';
import * as values from './values.ts';

const MOST_LISTED = 20;
const USUAL_INTERFACE = /^supervisor\.rpcinterface\s*:\s*make_main_rpcinterface$/;

function lostKeysOf(section: SectionReader): readonly string[] {
  const isOn = (key: string): boolean => section.value(key, values.boolean) === true;
  const isSyslog = (key: string): boolean => section.entry(key)?.text.toLowerCase() === 'syslog';
  if (section.header === 'supervisord') {
    return [...(isSyslog('logfile') ? ['logfile=syslog'] : []), ...['strip_ansi'].filter(isOn)];
  }
  const ofStreams = ['stdout', 'stderr'].flatMap((stream) => [
    ...(isSyslog(`${stream}_logfile`) ? [`${stream}_logfile=syslog`] : []),
    ...[`${stream}_syslog`].filter(isOn),
    ...[`${stream}_capture_maxbytes`].filter((key) => (section.value(key, values.size) ?? 0) > 0),
  ]);
  return resultHandlerOf(section) === 'unknown' ? [...ofStreams, 'result_handler'] : ofStreams;
}

function isPlugIn(sections: Sections, header: string): boolean {
  const factory = entryOf(sections, header, 'supervisor.rpcinterface_factory')?.text ?? '';
  return kindOf(header) === 'ctlplugin:' || (kindOf(header) === 'rpcinterface:' && !USUAL_INTERFACE.test(factory));
}

const bracketed = (header: string): string => `[${header.slice(0, 80)}]`;

/** One warning for all of it. */
export function warnOfLosses(
  file: string,
  sections: Sections,
  read: readonly SectionReader[],
  opensPort: boolean,
  findings: Findings,
): void {
  const headers = [...sections.keys()];
  const ports = serverHeaders(sections, 'inet_http_server');
  const needName = opensPort ? [] : ports;
  const further = [...serverHeaders(sections, 'unix_http_server').slice(1), ...(opensPort ? ports.slice(1) : [])];
  // A mistake in one of these keys has been reported already.
  const keys = read.flatMap((section) => {
    const lost = lostKeysOf(section.reportingTo(new Findings()));
    return lost.length > 0 ? `${lost.join(' and ')} of ${bracketed(section.header)}` : [];
  });
  const plugIns = headers.filter((header) => isPlugIn(sections, header));
  const webPage = opensPort ? ports.slice(0, 1).map((header) => `the web page of ${bracketed(header)}`) : [];
  const all = [...webPage, ...[...needName, ...further, ...plugIns].map(bracketed), ...keys];
  if (all.length === 0) return;
  const list = all.slice(0, MOST_LISTED).join(', ') + (all.length > MOST_LISTED ? ', and more' : '');
  const advice = [
    needName.length > 0 && 'The TCP port opens only under the name supervisord: see runagain install --as-supervisord',
    webPage.length > 0 && 'The port serves supervisorctl and XML-RPC',
    further.length > 0 && 'Only the first server of each kind listens',
    keys.some((text) => text.includes('result_handler')) &&
      'No Python runs here, so any answer of that listener is accepted',
    keys.some((text) => text.includes('syslog')) && 'What was meant for syslog goes to stdout and stderr',
  ];
  findings.warning(file, [`not kept from this supervisord file: ${list}`, ...advice].filter(Boolean).join('. '));
}
