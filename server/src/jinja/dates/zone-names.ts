// Where JavaScript's names of time zones differ from those of the IANA database, which Python uses.
import { cached } from '../cache';

/** Zones that pendulum 2 lacks, or where its data of 2020 give another offset for some time since 2009. */
export const CHANGED_SINCE_2020 = new Set(
  `Africa/Cairo Africa/Juba America/Asuncion America/Bahia_Banderas America/Chihuahua America/Ciudad_Juarez
  America/Coyhaique America/Godthab America/Mazatlan America/Merida America/Mexico_City America/Monterrey
  America/Nuuk America/Ojinaga America/Santiago America/Scoresbysund Antarctica/Casey Antarctica/Macquarie
  Antarctica/Troll Antarctica/Vostok Asia/Almaty Asia/Amman Asia/Chita Asia/Damascus Asia/Gaza Asia/Hebron
  Asia/Magadan Asia/Qostanay Asia/Tehran Chile/Continental Europe/Kyiv Europe/Volgograd Mexico/General
  Pacific/Apia Pacific/Easter Pacific/Fiji Pacific/Kanton`.split(/\s+/),
);

const OLD_NAME = /^(CET|EET|EST|GB|GMT|HST|MST|NZ|EST5EDT|CST6CDT|MST7MDT|PST8PDT|Etc\/(UTC|GMT)|Japan|Singapore)$/;
const PLACE = /^(US|[A-Z][a-z]+)(\/[A-Z][a-z]+(_[A-Z][a-z]+)*)+$/;

/** By the English name that JavaScript gives a zone: the standard offset in hours, and the two abbreviations. */
const ABBREVIATIONS = new Map<string, [hours: number, standard: string, summer?: string]>([
  ['Alaska', [-9, 'AKST', 'AKDT']],
  ['Pacific', [-8, 'PST', 'PDT']],
  ['Mountain', [-7, 'MST', 'MDT']],
  ['Central', [-6, 'CST', 'CDT']],
  ['Eastern', [-5, 'EST', 'EDT']],
  ['Atlantic', [-4, 'AST', 'ADT']],
  ['Coordinated Universal', [0, 'UTC']],
  ['Central European', [1, 'CET', 'CEST']],
  ['Eastern European', [2, 'EET', 'EEST']],
  ['South Africa', [2, 'SAST']],
  ['India', [5.5, 'IST']],
  ['China', [8, 'CST']],
  ['Japan', [9, 'JST']],
  ['Korean', [9, 'KST']],
  ['Australian Western', [8, 'AWST', 'AWDT']],
  ['Australian Central', [9.5, 'ACST', 'ACDT']],
  ['Australian Eastern', [10, 'AEST', 'AEDT']],
  ['New Zealand', [12, 'NZST', 'NZDT']],
]);
/** These have such a name, but another abbreviation or length of summer time. */
const IRREGULAR = /GMT$|Colombo|Inuvik|Casey|Bahia_Banderas/;
const FIRST_CHECKED = Date.UTC(2012, 0, 1);

const formatIn = formats('long');
const offsetFormatIn = formats('longOffset');

/** JavaScript ignores letter case and knows names such as PST; Python does neither. */
export function spelling(name: string): 'right' | 'wrong' | 'doubtful' {
  const canonical = formatIn(name)?.resolvedOptions().timeZone;
  if (!canonical)
    return /^[\w/+-]+$/.test(name) && !/^(Factory|posix|right|localtime)/.test(name) ? 'wrong' : 'doubtful';
  if (!/^[A-Z]/.test(name)) return 'wrong';
  if (name === 'UTC' || OLD_NAME.test(name) || (canonical === name && name.includes('/'))) return 'right';
  if (canonical.toLowerCase() === name.toLowerCase() || /^[CIP]ST$/.test(name)) return 'wrong';
  return PLACE.test(name) ? 'right' : 'doubtful';
}

export function abbreviation(zone: string, milliseconds: number, offsetHours: number) {
  if (milliseconds < FIRST_CHECKED || IRREGULAR.test(zone)) return undefined;
  if (zone === 'Europe/London') return { text: offsetHours ? 'BST' : 'GMT', isSummer: offsetHours > 0 };
  const english = formatIn(zone)?.formatToParts(milliseconds).at(-1)?.value ?? '';
  const [, region = '', season] = /^(.*?)(?: Standard| (Daylight|Summer))? Time$/.exec(english) ?? [];
  const [hours, standard, summer] = ABBREVIATIONS.get(region) ?? [];
  const text = season ? summer : standard;
  return text && hours === offsetHours - (season ? 1 : 0) ? { text, isSummer: !!season } : undefined;
}

/** How far a zone's clocks are ahead of UTC at a time. */
export function offsetSeconds(zone: string, milliseconds: number): number {
  const written = offsetFormatIn(zone)?.format(milliseconds) ?? '';
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(written) ?? [];
  return (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === '+' ? 1 : -1);
}

/** By zone, a format that names it in this way; null for a zone that JavaScript doesn't know. */
function formats(timeZoneName: 'long' | 'longOffset'): (zone: string) => Intl.DateTimeFormat | null {
  return cached((timeZone) => {
    try {
      return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName });
    } catch {
      return null;
    }
  });
}
