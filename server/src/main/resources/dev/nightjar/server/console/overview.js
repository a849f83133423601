import { get, poll } from './api.js';
import { chart } from './chart.js';
import { badge, card, code, drawing, el, empty, table } from './dom.js';
import { bytes, count, counted, duration, link, short, words } from './format.js';

const KEPT_SAMPLES = 300;
/** A line across a longer gap would show an average as if it had been measured. */
const LONGEST_GAP_SECONDS = 5;
const CAUSES = ['expired', 'too_large', 'not_authorized', 'refused', 'shed', 'queue_full', 'session_ended', 'purged', 'intercepted'];

/** Survives a visit to another page. */
const samples = [];

// Each line is computed from a sample and the one before it.
const level = key => now => now[key];
const rate = read => (now, before) => Math.max(0, read(now) - read(before)) / (now.seconds - before.seconds);
const commitMillis = (now, before) =>
  now.commits > before.commits ? (now.commit_microseconds - before.commit_microseconds) / (now.commits - before.commits) / 1000 : 0;

const whole = value => (Number.isInteger(value) ? short(value) : '');
const causes = now => CAUSES.filter(cause => now.discards[cause] > 0).map(cause => `${short(now.discards[cause])} ${words(cause)}`);

const PANELS = [
  { title: 'Messages', format: short, lines: { in: rate(level('messages_received')), out: rate(level('messages_sent')) },
    headline: ([incoming, outgoing]) => [short(Math.round(incoming)), `in and ${short(Math.round(outgoing))} out, per second`] },
  { title: 'Connections', format: whole, lines: { connected: level('clients_connected'), away: level('clients_offline') },
    headline: ([connected, away]) => [count(connected), `connected, ${count(away)} away`] },
  { title: 'Backlog', format: whole, lines: { queued: level('queued_messages') },
    headline: ([queued], now) => [count(queued), `queued, and ${bytes(now.buffered_bytes)} in buffers`] },
  { title: 'Discards', format: short, lines: Object.fromEntries(CAUSES.map(cause => [words(cause), rate(sample => sample.discards[cause])])),
    headline: (unused, now) => [count(now.messages_discarded), causes(now).join(', ') || 'since the start'] },
  { title: 'Commit latency', format: value => short(value) + ' ms', lines: { mean: commitMillis },
    headline: ([mean]) => (mean ? [short(mean) + ' ms', 'for each commit'] : ['idle', 'nothing to commit']) },
  { title: 'Disk', format: bytes, lines: { used: level('store_bytes') },
    headline: ([used], now) => [bytes(used), 'of ' + bytes(now.store_capacity_bytes)] },
];

function panel(signal, { title, format, lines, headline }) {
  const plot = chart(signal, Object.keys(lines), format);
  const [figure, caption] = [el('strong', {}, '…'), el('span.muted')];
  const update = () => {
    const points = samples.slice(1).map((now, i) => [now.seconds, ...Object.values(lines).map(line => line(now, samples[i]))]);
    if (points.length === 0) return;
    plot.draw(points);
    [figure.textContent, caption.textContent] = headline(points.at(-1).slice(1), samples.at(-1));
  };
  return { element: card(title, el('p.figure', {}, figure, caption), plot.element), update };
}

const state = (up, word) => badge(word, up ? 'good' : 'bad');

function linkTable({ bridges, routes }) {
  const rows = [
    ...bridges.map(bridge => [bridge.name, 'bridge', state(bridge.connected, bridge.connected ? 'connected' : bridge.paused ? 'paused' : 'down'),
      code(bridge.address), count(bridge.queued), bridge.problem]),
    ...routes.map(route => [route.name, 'route', state(route.state === 'running', route.state), code(route.address), count(route.queued),
      route.problem ?? `${count(route.delivered)} delivered, ${counted(route.dead_letters, 'dead letter')}`]),
  ];
  return rows.length > 0
    ? table(['Name', 'Kind', 'State', 'Address', 'Queued', 'Detail'], rows)
    : empty('No bridges or routes', 'Add a ', code('[[bridge]]'), ' or ', code('[[route]]'), ' table to the configuration file.');
}

const nodeTable = nodes => nodes.length > 1 && card('Nodes', table(['Node', 'State', 'Role', 'Address', 'Clients'], nodes.map(node => [
  node.node + (node.local ? ' (this one)' : ''), state(node.node_status === 'running', node.node_status), node.leader ? 'leader' : 'follower',
  code(node.address), el('a', { href: link('clients', { node: node.node }), 'data-key': node.node }, count(node.connections))])));

export function overview(signal) {
  const panels = PANELS.map(definition => panel(signal, definition));
  const summary = el('p.lead', {}, 'Loading…');
  const [links, nodes] = [el('.links'), el('.nodes')];
  const drawNodes = drawing(nodes, nodeTable);
  const drawLinks = drawing(links, linkTable);
  const again = poll(signal, 1000, async () => {
    drawNodes(await get('nodes'));
    const now = { ...await get('figures'), seconds: Date.now() / 1000 };
    if (now.sessions === undefined) throw new Error('The broker cannot commit.');
    if (now.seconds - samples.at(-1)?.seconds > LONGEST_GAP_SECONDS) samples.length = 0;
    samples.push(now);
    samples.splice(0, samples.length - KEPT_SAMPLES);
    panels.forEach(each => each.update());
    summary.textContent = `Up for ${duration(now.uptime_seconds)}, with `
      + `${counted(now.subscriptions + now.shared_subscriptions, 'subscription')} and ${counted(now.retained_messages, 'retained message')}.`;
    drawLinks({ bridges: await get('bridges'), routes: await get('routes') });
  });
  if (samples.length === 0) setTimeout(again, 300);
  return [summary, nodes, el('.panels', {}, panels.map(each => each.element)), card('Bridges and routes', links)];
}
