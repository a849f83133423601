// Calls the HTTP API. The token lives in this tab only, and no cookie is used, so no other site can borrow it.

export const user = () => JSON.parse(sessionStorage.getItem('user'));
export const mayChange = () => user().role === 'administrator';

export async function signIn(credentials) {
  const answer = await api('POST', 'login', credentials);
  if (answer.role === 'publisher') throw new Error("A publisher's key may not read. Use a viewer's or an administrator's.");
  sessionStorage.setItem('user', JSON.stringify(answer));
}

export function signOut() {
  sessionStorage.clear();
  location.reload();
}

export async function api(method, path, body) {
  const headers = { 'Nightjar-Console': '1', 'Content-Type': 'application/json' };
  if (user()) headers.Authorization = 'Bearer ' + user().token;
  const response = await fetch('api/v5/' + path, { method, headers, body: body && JSON.stringify(body), credentials: 'omit', keepalive: !body })
    .catch(() => { throw new Error('The broker does not answer.'); });
  if (response.status === 401 && user()) signOut();
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.message.replaceAll('_', ' ')), { status: response.status });
  return answer;
}

export const get = (path, parameters = {}) =>
  api('GET', path + '?' + new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));

/** Runs a task now and again after each pause, while the tab shows, until the signal aborts. Returns a way to run it at once. */
export function poll(signal, pauseMillis, task) {
  let timer;
  let queue = Promise.resolve();
  const round = async () => {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await task();
      dispatchEvent(new CustomEvent('trouble', { detail: '' }));
    } catch (failure) {
      dispatchEvent(new CustomEvent('trouble', { detail: failure.message }));
    }
    clearTimeout(timer);
    timer = setTimeout(run, pauseMillis);
  };
  const run = () => (queue = queue.then(round));
  run();
  return run;
}
