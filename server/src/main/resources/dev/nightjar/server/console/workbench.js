// A test client that runs inside the broker. It stays open while this page is shown.
import { api, mayChange, poll } from './api.js';
import { badge, button, card, check, choice, code, el, empty, field, fill, form, input } from './dom.js';
import { clock, short } from './format.js';
import { preview, showMessage } from './payload.js';

const KEPT_MESSAGES = 200;
/** Sampling a flood costs the broker something each time, and nobody reads faster. */
const REST_MILLIS = 2000;
const QOS = { 0: '0', 1: '1', 2: '2' };

const number = text => (text === '' ? undefined : Number(text));
const wholeNumber = (name, min, value) => input(name, { type: 'number', min, value });

function toMessage(values) {
  const pairs = values.user_properties.split(/\r?\n/).filter(line => line.trim()).map(line => {
    if (!line.includes('=')) throw new Error('Write each user property as name=value.');
    return { key: line.slice(0, line.indexOf('=')).trim(), value: line.slice(line.indexOf('=') + 1).trim() };
  });
  const { topic, payload, payload_encoding } = values;
  const properties = {
    user_property_pairs: pairs,
    content_type: values.content_type || undefined,
    response_topic: values.response_topic || undefined,
    correlation_data: values.correlation_data || undefined,
    message_expiry_interval: number(values.expiry),
    payload_format_indicator: values.utf8 ? 1 : 0,
  };
  return { topic, payload, payload_encoding, qos: Number(values.qos), retain: Boolean(values.retain), properties };
}

const entry = (message, note) => el('details.message', {},
  el('summary', {}, el('span.muted', {}, note), code(message.topic), message.retain && badge('retained', 'accent'),
    el('span.value', {}, preview(message))), showMessage(message));

function sending(call, replies) {
  const send = async values => {
    if (values.action !== 'request') {
      return (await call('POST', '/publish', toMessage(values))).id ? 'Published.' : 'Published, but nobody subscribes.';
    }
    fill(replies, el('p.muted', {}, 'Waiting for replies…'));
    const answer = await api('POST', 'request', { ...toMessage(values), timeout_ms: number(values.timeout), max_replies: number(values.replies) ?? 1 })
      .finally(() => fill(replies));
    fill(replies, answer.replies.slice(0, KEPT_MESSAGES).map(reply => entry({ ...reply, topic: 'Reply' }, short(reply.round_trip_ms) + ' ms')));
    replies.firstChild.open = true;
    return answer.replies.length === 1 ? 'One reply came.' : answer.replies.length + ' replies came.';
  };
  return form(send,
    el('.bar', {}, field('Topic', input('topic', { required: true, placeholder: 'lamp/set' })), field('QoS', choice('qos', QOS)),
      field('Payload is', choice('payload_encoding', { plain: 'text', base64: 'base64' }))),
    field('Payload', el('textarea', { name: 'payload', rows: 3, spellcheck: 'false' })),
    el('.bar', {}, check('Retain', 'retain'), check('Mark as UTF-8', 'utf8')),
    el('details', {}, el('summary', {}, 'Properties and request options'), el('.grid', {},
      field('Content type', input('content_type')), field('Expiry in seconds', wholeNumber('expiry', 0)),
      field('Response topic', input('response_topic')), field('Correlation data', input('correlation_data')),
      field('Request time-out in ms', wholeNumber('timeout', 1, 5000)), field('Replies to wait for', wholeNumber('replies', 1, 1))),
    field('User properties, one name=value on each line', el('textarea', { name: 'user_properties', rows: 2, spellcheck: 'false' }))),
    el('.actions', {}, el('button.primary', { name: 'action', value: 'publish' }, 'Publish'),
      el('button', { name: 'action', value: 'request' }, 'Send as request')));
}

function subscribing(call, subscriptions) {
  const list = el('ul.chips');
  const redraw = () => fill(list, [...subscriptions.values()].map(({ topic, qos, nl, rap, subid }) =>
    el('li', {}, code(topic), badge('QoS ' + qos), nl === 1 && badge('No Local'), rap === 1 && badge('As Published'), subid && badge('identifier ' + subid),
      button('Unsubscribe', () => call('DELETE', '/subscriptions?' + new URLSearchParams({ topic })).then(() => subscriptions.delete(topic)).then(redraw), '.more'))));
  const subscribe = async values => {
    const wish = { topic: values.filter, qos: Number(values.qos), nl: values.nl ? 1 : 0, rap: values.rap ? 1 : 0, rh: Number(values.rh), subid: number(values.subid) };
    await call('POST', '/subscriptions', wish);
    subscriptions.set(wish.topic, wish);
    redraw();
  };
  return [form(subscribe,
    el('.bar', {}, field('Filter', input('filter', { required: true, placeholder: 'lamp/#' })), field('QoS', choice('qos', QOS))),
    el('.grid', {}, field('Retained messages', choice('rh', { 0: 'Always send', 1: 'Send if new', 2: 'Never send' })), field('Identifier', wholeNumber('subid', 1))),
    el('.bar', {}, check('No Local', 'nl'), check('Retain As Published', 'rap')),
    el('.actions', {}, el('button.primary', {}, 'Subscribe'))), list];
}

export function workbench(signal) {
  const subscriptions = new Map();
  let opening;
  const open = async () => {
    const path = 'workbenches/' + (await api('POST', 'workbenches')).id;
    for (const wish of subscriptions.values()) await api('POST', path + '/subscriptions', { ...wish, rh: 2 });
    return path;
  };
  // The broker closes a client that is left alone, as when this tab is hidden. The next call then opens another.
  const call = async (method, tail, body) => {
    try {
      return await api(method, await (opening ??= open()) + tail, body);
    } catch (failure) {
      if (failure.status === undefined || failure.status === 404 || failure.status === 503) opening = null;
      throw failure;
    }
  };
  signal.addEventListener('abort', () => opening?.then(path => api('DELETE', path)).catch(() => {}));

  const [messages, replies, notice] = [el('.messages'), el('.replies'), el('p.notice')];
  const clear = () => {
    notice.textContent = '';
    fill(messages, empty('Nothing received yet', 'Subscribe to a filter, and its messages show here.'));
  };
  const paused = check('Pause', 'paused');
  let restsUntil = 0;
  clear();
  poll(signal, 300, async () => {
    if (paused.control.checked || Date.now() < restsUntil) return;
    const { data, skipped } = await call('GET', '/messages');
    restsUntil = skipped ? Date.now() + REST_MILLIS : 0;
    if (skipped) notice.textContent = 'More came than can be shown, so this is a sample.';
    if (data.length > 0) fill(messages, [...data.reverse().map(message => entry(message, clock(message.at))), ...messages.querySelectorAll('.message')].slice(0, KEPT_MESSAGES));
  });
  return el('.split', {},
    card('Publish', mayChange() ? [sending(call, replies), replies] : empty('A viewer may not publish', "Sign in with an administrator's key to send messages.")),
    el('.stack', {},
      card('Subscribe', subscribing(call, subscriptions)),
      card('Received', el('.actions', {}, paused, button('Clear', clear)), notice, messages)));
}
