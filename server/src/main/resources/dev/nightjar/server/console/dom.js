// Builds elements. Text only ever becomes text nodes, so nothing that a client wrote is read as markup.

/** Makes an element from a name such as 'button.primary', its attributes and listeners, and its children. */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith('on')) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? '' : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(child => child != null && child !== false && child !== ''));
  return element;
}

/** Returns a function that draws into an element, but leaves it alone while the data stays the same, and keeps the focus. */
export function drawing(element, draw) {
  let drawn, retry;
  return function show(data) {
    clearTimeout(retry);
    const now = JSON.stringify(data);
    if (now === drawn) return;
    if (element.matches(':active')) {
      retry = setTimeout(show, 50, data); // Replacing what is being pressed would swallow the click.
      return;
    }
    drawn = now;
    const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
    fill(element, draw(data));
    if (focused) [...element.querySelectorAll('[data-key]')].find(other => other.dataset.key === focused)?.focus();
  };
}

export const button = (label, onclick, kind = '') => el('button' + kind, { type: 'button', onclick, 'data-key': label }, label);
export const badge = (text, tone = 'plain') => el('span.badge.' + tone, {}, text);
export const code = text => el('code', {}, text);
export const empty = (title, ...advice) => el('.empty', {}, el('strong', {}, title), el('p', {}, advice));
export const card = (title, ...content) => el('section.card', {}, el('h2', {}, title), content);
export const field = (label, control) => el('label.field', {}, el('span', {}, label), control);
export const input = (name, attributes = {}) =>
  el('input', { name, autocomplete: 'off', spellcheck: 'false', autocapitalize: 'off', ...attributes });
export const check = (label, name) => el('label.check', {}, el('input', { type: 'checkbox', name }), label);
export const choice = (name, options) =>
  el('select', { name }, Object.entries(options).map(([value, label]) => el('option', { value }, label)));

export const facts = pairs =>
  el('dl', {}, pairs.filter(([, value]) => value != null).map(([name, value]) => [el('dt', {}, name), el('dd', {}, value)]));

export const table = (headings, rows) =>
  el('.scroll', {}, el('table', {},
    el('thead', {}, el('tr', {}, headings.map(heading => el('th', { scope: 'col' }, heading)))),
    el('tbody', {}, rows.map(cells => el('tr', {}, cells.map(cell => el('td', {}, cell)))))));

/** Makes a form whose handler gets its values and the pressed button's, and whose outcome is shown beneath it. */
export function form(handle, ...content) {
  const outcome = el('p.outcome', { role: 'status' });
  const onsubmit = async event => {
    event.preventDefault();
    outcome.classList.remove('failed');
    outcome.textContent = '';
    try {
      outcome.textContent = (await handle(Object.fromEntries(new FormData(event.target, event.submitter)))) ?? '';
    } catch (failure) {
      outcome.classList.add('failed');
      outcome.textContent = failure.message;
    }
  };
  return el('form', { onsubmit }, content, outcome);
}

/** Asks before something that cannot be undone, and does it. */
export function confirmThen(title, explanation, verb, act) {
  const dialog = el('dialog', { onclose: () => dialog.remove(), 'aria-label': title },
    form(async () => { await act(); dialog.close(); },
      el('h2', {}, title), el('p', {}, explanation),
      el('.actions', {}, button('Cancel', () => dialog.close()), el('button.danger', {}, verb))));
  document.body.append(dialog);
  dialog.showModal();
}
