import { api, get, mayChange, poll } from './api.js';
import { badge, button, card, choice, code, confirmThen, drawing, el, empty, facts, field, input, table } from './dom.js';
import { bytes, count, counted, duration, link, moment, words } from './format.js';
import { preview } from './payload.js';

const PAGE = 50;
const SHOWN = 20;
const SHOWN_SUBSCRIPTIONS = 200;
const VERSIONS = { 3: '3.1', 4: '3.1.1', 5: '5.0' };
const FOREVER = 0xffffffff;

const state = (client, ended) => client.connected ? badge('connected', 'good') : ended ? badge('ended') : badge('away', 'warn');
const yes = flag => (flag ? 'yes' : 'no');
const departure = left => left && `${left.cause} (${words(left.reason)}, by the ${left.by})`;

function list(signal, node) {
  let page = 1;
  const search = input('search', { type: 'search', placeholder: 'Any part of a client id' });
  const kind = choice('state', { '': 'All sessions', connected: 'Connected', disconnected: 'Away', ended: 'Lately ended' });
  const results = el('.results');
  const turn = step => () => { page += step; refresh(); };
  const draw = drawing(results, ({ data, meta, ended, narrowed }) => [
    data.length === 0
      ? narrowed ? empty('No client matches', 'One that has left for good is under “Lately ended”.') : empty('No clients', 'They show here as soon as they connect.')
      : table(['Client id', 'State', 'Queued', 'Discarded', 'Subscriptions', 'User', 'Address'], data.map(client => [
        el('a', { href: link('clients', { id: client.clientid }), 'data-key': '/' + client.clientid }, client.clientid), state(client, ended),
        count(client.mqueue_len), client.mqueue_dropped > 0 ? badge(count(client.mqueue_dropped), 'bad') : '0',
        count(client.subscriptions_cnt), client.username, client.ip_address])),
    el('.actions', {}, el('span.muted', {}, `Page ${meta.page}` + (meta.count === undefined ? '' : ` · ${count(meta.count)} in all`)),
      meta.page > 1 && button('Previous', turn(-1)), meta.hasnext && button('Next', turn(1))),
  ]);
  const refresh = poll(signal, 2000, async () => {
    const ended = kind.value === 'ended';
    const filters = { page, node, limit: PAGE, like_clientid: search.value, conn_state: !ended && kind.value };
    draw({ ...await get(ended ? 'departures' : 'clients', filters), ended, narrowed: Boolean(search.value || kind.value) });
  });
  let typing;
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => { page = 1; refresh(); }, 150);
  };
  return el('section.card', {}, node && el('h2', {}, 'On the node ', node), el('.bar', { oninput, onchange: oninput }, field('Search', search), field('Show', kind)), results);
}

function actions({ client, ended }, path, refresh) {
  const id = code(client.clientid);
  const action = (verb, explanation, method, tail) =>
    button(verb, () => confirmThen(verb, explanation, verb, () => api(method, path + tail).then(refresh)), '.danger');
  return el('.actions', {}, el('a.button', { href: link('trace', { clientid: client.clientid }), 'data-key': 'Trace' }, 'Trace'),
    mayChange() && !ended && [
      client.connected && action('Disconnect', [id, ' is disconnected, and its will is published. A durable session stays.'], 'POST', '/disconnect'),
      client.durable && action('Purge queue', ['The messages that wait for ', id, ' are deleted. If it is connected, it is disconnected first.'], 'DELETE', '/queue'),
      client.durable && action('End session', [id, ' loses its connection, its subscriptions and its queue.'], 'DELETE', ''),
    ]);
}

const connection = client => facts([
  ['User', client.username], ['Proved to be', client.identity], ['Address', client.ip_address && `${client.ip_address}:${client.port}`],
  ['Node', client.node || null], ['MQTT', VERSIONS[client.proto_ver]], ['Keep alive', client.keepalive ? duration(client.keepalive) : 'off'],
  ['Session expiry', client.expiry_interval === FOREVER ? 'never' : client.expiry_interval ? duration(client.expiry_interval) : 'with the connection'],
  ['Connected', moment(client.connected_at)], ['Disconnected', moment(client.disconnected_at)],
  ['Last disconnect', departure(client.last_disconnect)],
  ['Published', client.connected ? counted(client.recv_msg, 'message') : null],
  ['Received', client.connected ? counted(client.send_msg, 'message') : null],
  ['Traffic', client.connected ? `${bytes(client.recv_oct)} from it, ${bytes(client.send_oct)} to it` : null],
]);

function discards(client) {
  const causes = Object.entries(client.discards).filter(([, number]) => number > 0);
  return causes.length > 0
    ? facts(causes.map(([cause, number]) => [words(cause), count(number)]))
    : empty('Nothing discarded', 'No message to or from this client has been given up.');
}

const subscriptionTable = ({ data, meta }) => data.length === 0
  ? empty('No subscriptions', 'It gets no messages until it subscribes.')
  : [table(['Filter', 'QoS', 'No Local', 'Retain As Published', 'Retain Handling', 'Identifier'],
    data.map(each => [code(each.topic), each.qos, yes(each.nl), yes(each.rap), ['always', 'if new', 'never'][each.rh], each.subid || 'none'])),
  meta.hasnext && el('p.muted', {}, `The first ${data.length} of ${count(meta.count)}.`)];

const queueTable = ({ client, queue }) => [
  el('p.muted', {}, `${count(client.mqueue_len)} waiting, and ${count(client.inflight_cnt)} sent but not acknowledged.`
    + (queue.meta.hasnext ? ` These are the oldest ${SHOWN}.` : '')),
  queue.data.length > 0 && table(['Topic', 'QoS', 'Size', 'Payload'],
    queue.data.map(message => [code(message.topic), message.qos, bytes(message.payload_size), code(preview(message))])),
];

async function load(id, path) {
  try {
    const [client, subscriptions, queue] = await Promise.all(
      [get(path), get('subscriptions', { clientid: id, limit: SHOWN_SUBSCRIPTIONS }), get(path + '/queue', { limit: SHOWN })]);
    return { client, subscriptions, queue };
  } catch (failure) {
    if (failure.status !== 404) throw failure;
    return { client: (await get('departures', { clientid: id })).data[0], ended: true };
  }
}

function one(signal, id) {
  const path = 'clients/' + encodeURIComponent(id);
  const view = el('.stack');
  const draw = drawing(view, found => !found.client ? empty('There is no such client', code(id), ' has no session, and had none lately.') : [
    el('.title', {}, el('h2', {}, code(id)), state(found.client, found.ended), actions(found, path, refresh)),
    el('.split', {}, card('Connection', connection(found.client)), card('Discards', discards(found.client))),
    !found.ended && [card('Subscriptions', subscriptionTable(found.subscriptions)), card('Queue', queueTable(found))],
  ]);
  const refresh = poll(signal, 2000, async () => draw(await load(id, path)));
  return [el('p.lead', {}, el('a', { href: link('clients') }, '← All clients')), view];
}

export const clients = (signal, { id, node }) => (id === undefined ? list(signal, node) : one(signal, id));
