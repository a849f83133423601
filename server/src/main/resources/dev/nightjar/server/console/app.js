// The frame around the pages. The address names the page, as in #page=clients&id=pump-7.
import { api, signIn, signOut, user } from './api.js';
import { clients } from './clients.js';
import { button, el, field, fill, form, input, code } from './dom.js';
import { link } from './format.js';
import { overview } from './overview.js';
import { topics } from './topics.js';
import { trace } from './trace.js';
import { workbench } from './workbench.js';

const PAGES = { overview, topics, clients, workbench, trace };
const title = name => name[0].toUpperCase() + name.slice(1);
const parameters = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const brand = () => el('.brand', {}, el('img', { src: 'console/logo.svg', alt: '' }), 'Nightjar');
const root = document.documentElement;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = localStorage.theme = dark ? 'light' : 'dark';
}

function showSignIn(complaint) {
  const enter = async ({ key }) => {
    await signIn({ key });
    showConsole();
  };
  fill(document.body, el('main.sign-in', {}, el('section.card', {}, brand(), el('h1', {}, 'Sign in'),
    complaint && el('p.trouble', { role: 'alert' }, complaint),
    form(enter, field('API key', input('key', { type: 'password', required: true, autocomplete: 'current-password' })),
      el('p.muted', {}, 'Paste a line of the file ', code('api-keys'), " in the broker's data directory."),
      el('button.primary', {}, 'Sign in')))));
  document.querySelector('input').focus();
}

function showConsole() {
  const nav = el('nav', { 'aria-label': 'Pages' }, Object.keys(PAGES).map(name => el('a', { href: link(name) }, title(name))));
  const trouble = el('p.trouble', { role: 'alert' });
  const page = el('.page');
  const account = el('.account', {}, el('span.muted', {}, `${user().name} · ${user().role}`),
    button('Theme', switchTheme), button('Sign out', () => api('POST', 'logout').finally(signOut)));
  fill(document.body, el('header', {}, brand(), nav, account), el('main', {}, trouble, page));
  addEventListener('trouble', event => (trouble.textContent = event.detail && event.detail + ' Trying again.'));

  let leaving;
  const show = () => {
    const name = Object.hasOwn(PAGES, parameters().page) ? parameters().page : 'overview';
    leaving?.abort();
    leaving = new AbortController();
    for (const anchor of nav.children) anchor.ariaCurrent = anchor.hash === link(name) ? 'page' : null;
    document.title = title(name) + ' · Nightjar';
    const heading = el('h1', { tabindex: -1 }, title(name));
    fill(page, heading, PAGES[name](leaving.signal, parameters()));
    heading.focus();
  };
  addEventListener('hashchange', show);
  show();
}

if (localStorage.theme) root.dataset.theme = localStorage.theme;
const linkCode = parameters().code;
if (linkCode) {
  history.replaceState(null, '', location.pathname);
  sessionStorage.clear();
  signIn({ code: linkCode }).then(showConsole, failure => showSignIn(title(failure.message) + '.'));
} else if (user()) {
  showConsole();
} else {
  showSignIn();
}
addEventListener('hashchange', () => parameters().code && location.reload());
