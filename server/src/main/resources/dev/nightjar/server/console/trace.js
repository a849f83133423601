// Follows messages, and shows each one's fate for each subscriber.
import { api, get, poll } from './api.js';
import { badge, button, card, check, choice, code, el, empty, field, fill, form, input } from './dom.js';
import { clock, count, counted, link, words } from './format.js';
import { preview } from './payload.js';

const SHOWN_MESSAGES = 100;
const SHOWN_CLIENTS = 50;
const TONES = { queued: 'warn', delivered: 'good', acknowledged: 'good', retained: 'accent' };

/** Survives a visit to another page. */
let current = null;

const stop = () => current && !current.ended && api('POST', current.path + '/stop');
addEventListener('pagehide', stop);

/** Files an event under its message. All the events of one message have the same id. */
function file(event) {
  if (!current.messages.has(event.message)) current.messages.set(event.message, { first: event, steps: new Map() });
  const message = current.messages.get(event.message);
  if (event.fate === 'published') message.first = event;
  else message.steps.set(event.clientid, [...message.steps.get(event.clientid) ?? [], event]);
  message.withheld ||= event.withheld;
  message.element = null;
}

const client = id => el('a', { href: link('clients', { id }) }, id);

const outcome = ([id, steps]) => el('li', {},
  el('span.who', {}, steps.every(step => step.fate === 'no_subscriber' || step.fate === 'retained') ? 'the broker' : client(id)),
  el('span.badges', {}, steps.map(step => badge(words(step.fate), step.withheld ? 'bad' : TONES[step.fate]))),
  el('span.why', {}, steps.findLast(step => step.detail)?.detail));

function show(message) {
  const { first, steps } = message;
  const outcomes = [...steps].sort(([, one], [, other]) => other.at(-1).withheld - one.at(-1).withheld);
  return message.element ??= el(message.withheld ? 'article.traced.withheld' : 'article.traced', {},
    el('.heading', {}, el('span.muted', {}, clock(first.at)), code(first.topic),
      first.fate === 'published' && el('span.muted', {}, 'from ', client(first.clientid), ' ', first.detail), el('span.value', {}, '“', preview(first), '”')),
    el('ul', {}, outcomes.slice(0, SHOWN_CLIENTS).map(outcome),
      outcomes.length > SHOWN_CLIENTS && el('li.muted', {}, `and ${count(outcomes.length - SHOWN_CLIENTS)} more`)));
}

export function trace(signal, parameters) {
  const [status, results] = [el('p.muted', { role: 'status' }), el('.traces')];
  const onlyWithheld = check('Only messages that were withheld', 'withheld');
  const startButton = el('button.primary', {}, 'Start');
  const stopButton = button('Stop', async () => { startButton.focus(); await stop(); refresh(); });

  const draw = () => {
    const matching = [...current?.messages.values() ?? []].filter(message => message.withheld || !onlyWithheld.control.checked);
    stopButton.hidden = !current || Boolean(current.ended);
    onlyWithheld.hidden = !current;
    status.textContent = !current ? '' : (current.ended ? `Ended, since ${current.ended}. ` : 'Tracing… ')
      + counted(matching.length, 'message') + (matching.length > SHOWN_MESSAGES ? `, of which the newest ${SHOWN_MESSAGES} are shown.` : '.');
    fill(results, matching.length > 0 ? matching.slice(-SHOWN_MESSAGES).reverse().map(show)
      : current ? empty('No message yet', current.clientid
        ? 'Nothing was published by this client or matched its subscriptions. Trace without a client id to see more.'
        : 'If one was sent, it has not reached this broker under a matching topic.')
        : empty('Where did my message go?', 'Start a trace, then send the message again. Each subscriber shows whether it got it, and if not, why.'));
  };
  const refresh = poll(signal, 300, async () => {
    const reading = current;
    if (!reading || reading.ended) return;
    const page = await get(reading.path, { from: reading.next });
    if (reading !== current) return;
    page.data.forEach(file);
    Object.assign(current, { next: page.next, ended: page.ended });
    if (page.data.length > 0 || page.ended) draw();
  });
  const start = async ({ topic, clientid, seconds }) => {
    await stop();
    const { id } = await api('POST', 'traces', { topic: topic || (clientid ? undefined : '#'), clientid: clientid || undefined, seconds: Number(seconds) });
    current = { path: 'traces/' + id, clientid, next: 0, messages: new Map() };
    draw();
  };
  onlyWithheld.addEventListener('change', draw);
  draw();
  return el('.stack', {},
    el('section.card', {}, form(start, el('.bar', {},
      field('Topic filter', input('topic', { value: parameters.topic, placeholder: '#' })),
      field('Client id', input('clientid', { value: parameters.clientid, placeholder: 'Any client' })),
      field('For', choice('seconds', { 60: '1 minute', 300: '5 minutes', 3600: '1 hour' })),
      startButton, stopButton))),
    card('Messages', el('.title', {}, status, onlyWithheld), results));
}
