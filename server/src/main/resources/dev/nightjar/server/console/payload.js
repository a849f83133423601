// Shows a message: JSON indented, binary as hex, and its properties.
import { badge, el, facts } from './dom.js';
import { bytes, words } from './format.js';

const decode = base64 => Uint8Array.from(atob(base64), character => character.charCodeAt(0));
const hex = units => [...units].map(unit => unit.toString(16).padStart(2, '0')).join(' ');
const isControl = /[\0-\x08\x0e-\x1f]/;

function binary(message) {
  if (message.payload_encoding === 'base64') return decode(message.payload);
  return isControl.test(message.payload) ? new TextEncoder().encode(message.payload) : null;
}

function parse(text) {
  try {
    // Numbers keep their digits where the browser can tell what was written.
    return JSON.parse(text, (key, value, context) => typeof value === 'number' && context ? JSON.rawJSON(context.source) : value);
  } catch {
    return undefined;
  }
}

export function preview(message) {
  const units = binary(message);
  return message.payload_size === 0 ? '(empty)' : units ? hex(units.slice(0, 32)) : message.payload.slice(0, 120);
}

/** Returns the numbers in a payload, by name: the payload itself, or the fields of its object. */
export function numbers(message) {
  try {
    const value = JSON.parse(message.payload);
    return Object.entries(typeof value === 'object' ? value : { value }).filter(([, part]) => Number.isFinite(part));
  } catch {
    return [];
  }
}

function body(message) {
  const units = binary(message);
  if (units) {
    const rows = Array.from({ length: Math.ceil(units.length / 16) }, (unused, row) =>
      (16 * row).toString(16).padStart(4, '0') + '  ' + hex(units.slice(16 * row, 16 * row + 16)));
    return { kind: 'binary', text: rows.join('\n'), size: units.length };
  }
  const json = parse(message.payload);
  const size = new TextEncoder().encode(message.payload).length;
  return json === undefined ? { kind: 'text', text: message.payload, size } : { kind: 'JSON', text: JSON.stringify(json, null, 2), size };
}

export function showMessage(message) {
  const { kind, text, size } = body(message);
  const { user_properties: unused, user_property_pairs: pairs = [], ...properties } = message.properties;
  const part = size < message.payload_size ? `the first ${bytes(size)} of ` : '';
  return [
    el('p.badges', {}, badge('QoS ' + message.qos), message.retain && badge('retained', 'accent'),
      message.subids?.map(id => badge('identifier ' + id)), el('span.muted', {}, `${kind}, ${part}${bytes(message.payload_size)}`)),
    text && el('pre', { tabindex: 0 }, text),
    facts([...Object.entries(properties).map(([name, value]) => [words(name), value]), ...pairs.map(pair => [pair.key, pair.value])]),
  ];
}
