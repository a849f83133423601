// The tree of topics. Only open branches are fetched, a page at a time.
import { api, get, mayChange, poll } from './api.js';
import { chart } from './chart.js';
import { badge, button, card, code, confirmThen, drawing, el, empty, field, fill, form, input } from './dom.js';
import { link, moment, short } from './format.js';
import { numbers, preview, showMessage } from './payload.js';

const PAGE = 100;
const KEPT_POINTS = 300;

const split = topic => [topic.slice(0, topic.lastIndexOf('/') + 1), topic.slice(topic.lastIndexOf('/') + 1)];

function deleteRetained(filter, what, done) {
  confirmThen('Delete retained messages', ['This deletes ', what, '. Subscribers are not told, and it cannot be undone.'], 'Delete',
    () => api('DELETE', 'mqtt/retainer/messages?' + new URLSearchParams({ topic: filter })).then(done));
}

function describe(topic, level, refresh) {
  const actions = el('.actions', {},
    el('a.button', { href: link('trace', { topic: level?.has_children ? topic + '/#' : topic }) }, 'Trace'),
    mayChange() && level?.retained
      && button('Delete retained', () => deleteRetained(topic, ['the retained message of ', code(topic)], refresh), '.danger'),
    mayChange() && level?.has_children
      && button('Delete branch', () => deleteRetained(topic + '/#', ['every retained message at and below ', code(topic)], refresh), '.danger'));
  return [
    el('h3', {}, code(topic)),
    level?.latest
      ? [el('p.muted', {}, moment(level.latest_at)), showMessage(level.latest)]
      : el('p.muted', {}, 'No message has been seen at this very topic, and none is retained.'),
    actions,
  ];
}

/** Plots the numbers of one topic's messages as they come. */
function plotter(pageSignal) {
  const element = el('.plot');
  let current = {};
  const update = (topic, level) => {
    const values = level?.latest ? numbers(level.latest).slice(0, 8) : [];
    const shape = JSON.stringify([topic, values.map(([name]) => name)]);
    if (shape !== current.shape) {
      current.ending?.abort();
      const ending = new AbortController();
      const plot = values.length > 0 && chart(AbortSignal.any([pageSignal, ending.signal]), values.map(([name]) => name), short, false);
      current = { shape, ending, plot, points: [] };
      fill(element, plot.element);
    }
    const seconds = Date.parse(level?.latest_at) / 1000;
    if (current.plot && current.points.at(-1)?.[0] !== seconds) {
      current.points = [...current.points.slice(-KEPT_POINTS), [seconds, ...values.map(([, value]) => value)]];
      current.plot.draw(current.points);
    }
  };
  return { element, update };
}

function moveFocus(event) {
  const rows = [...event.currentTarget.querySelectorAll('button')];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const opens = { ArrowRight: 'false', ArrowLeft: 'true' }[event.key];
  if (step) rows[rows.indexOf(document.activeElement) + step]?.focus();
  if (opens && document.activeElement.ariaExpanded === opens) document.activeElement.click();
  if (step || opens) event.preventDefault();
}

export function topics(signal, parameters) {
  /** The open branches by their prefixes, each with the name at which its page begins. */
  const open = new Map([['', '']]);
  let selected = null;

  const turnTo = (prefix, from) => () => { open.set(prefix, from); refresh(); };
  const choose = (topic, level) => () => {
    selected = topic;
    if (!open.delete(topic + '/') && level.has_children) open.set(topic + '/', '');
    refresh();
  };
  const reveal = async ({ topic }) => {
    selected = topic;
    for (let rest = topic, prefix, name; prefix !== ''; rest = prefix.slice(0, -1)) {
      [prefix, name] = split(rest);
      const firstPage = await get('topics/levels', { prefix, limit: PAGE });
      open.set(prefix, firstPage.next === null || firstPage.data.some(level => level.name === name) ? '' : name);
    }
    await refresh();
  };

  const row = (topic, level, below) => el('li', {},
    el('button.row', { type: 'button', 'data-key': '/' + topic, onclick: choose(topic, level), 'aria-current': topic === selected && 'true',
      'aria-expanded': level.has_children ? String(Boolean(below)) : null },
    el('span.name', {}, level.name || '(empty)'), level.retained && badge('retained', 'accent'),
    el('span.value', {}, level.latest && preview(level.latest)), el('span.rate', {}, level.rate >= 0.05 && short(level.rate) + '/s')),
    below && branch(below));
  const branch = ({ prefix, from, data, next, below }) => el('ul', {},
    from && el('li', {}, button('Back to the first', turnTo(prefix, ''), '.more')),
    data.map((level, i) => row(prefix + level.name, level, below[i])),
    next !== null && el('li', {}, button('Next, from ' + next, turnTo(prefix, next), '.more')));
  const load = async prefix => {
    const from = open.get(prefix);
    const page = await get('topics/levels', { prefix, from, limit: PAGE });
    const below = await Promise.all(page.data.map(level => level.has_children && open.has(prefix + level.name + '/') && load(prefix + level.name + '/')));
    return { prefix, from, below, ...page };
  };

  const [tree, detail, notice] = [el('.tree', { onkeydown: moveFocus }), el('.detail'), el('p.notice')];
  const plot = plotter(signal);
  const drawTree = drawing(tree, ({ top }) => top.data.length > 0 || top.from
    ? branch(top)
    : empty('No topics yet', 'Retained topics show here, and so does whatever is published from now on. Try ', code('nightjar pub -t demo/hello -m world')));
  const drawDetail = drawing(detail, ({ topic, level }) => topic === null
    ? empty('No topic chosen', 'Choose one in the tree to see its last message.')
    : describe(topic, level, refresh));

  const refresh = poll(signal, 1000, async () => {
    const [topic, top] = [selected, await load('')];
    notice.textContent = top.sampled ? 'There is too much traffic to show it all: values and rates come from a sample.' : '';
    drawTree({ top, selected });
    const [prefix, name] = split(topic ?? '');
    const level = topic === null ? null : (await get('topics/levels', { prefix, from: name, limit: 1 })).data.find(found => found.name === name);
    drawDetail({ topic, level: level && { ...level, rate: 0 } });
    plot.update(topic, level);
  });
  if (parameters.topic) reveal(parameters);
  const finder = form(reveal, el('.bar', {}, field('Go to a topic', input('topic', { required: true, placeholder: 'site/hall/temperature' })), el('button', {}, 'Go')));
  return [notice, el('.split', {}, card('Tree', finder, tree), card('Last message', detail, plot.element))];
}
