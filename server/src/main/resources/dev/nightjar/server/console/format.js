const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const count = value => value.toLocaleString('en');
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const short = value => compact.format(value);
export const words = key => key.replaceAll('_', ' ');
export const moment = text => text && new Date(text).toLocaleString();
export const clock = text =>
  new Date(text).toLocaleTimeString('en-GB', { hour: '2-digit', minute: '2-digit', second: '2-digit', fractionalSecondDigits: 3 });

export function bytes(value) {
  const power = Math.min(4, Math.max(0, Math.floor(Math.log10(value) / 3)));
  return Number((value / 1000 ** power).toPrecision(3)) + ' ' + ['B', 'kB', 'MB', 'GB', 'TB'][power];
}

export function duration(seconds) {
  const [unit, size] = [['d', 86400], ['h', 3600], ['min', 60]].find(([, length]) => seconds >= length) ?? ['s', 1];
  return Math.floor(seconds / size) + ' ' + unit;
}

/** Returns the address of a page of the console. */
export const link = (page, parameters = {}) => '#' + new URLSearchParams({ page, ...parameters });
