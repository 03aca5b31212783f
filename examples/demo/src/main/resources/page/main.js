import { byId, createElement, postControl, setEnabled, setText } from './dom.js';
import { showSale, showSaleUnavailable } from './sale.js';
import { showTimeline } from './timeline.js';
import { restoreUploads } from './upload-card.js';
import { showUploadStalls, uploadFile } from './upload.js';

const SAMPLE_MILLIS = 125;
const RETRY_MILLIS = 500;
const STATE_TIMEOUT_MILLIS = 5000;
const FAULTS = ['kill', 'freeze', 'restart-redis'];
let runId = null;
let lastEventId = 0;

function showFaults({ sale, faultActive, ownsRedis, separateLockStore }) {
  const hasHolder = Boolean(sale?.running) && sale.restocked && sale.config.lock === 'baton';
  setEnabled(byId('kill'), hasHolder && !faultActive);
  setEnabled(byId('freeze'), hasHolder && !faultActive);
  setEnabled(byId('restart-redis'), ownsRedis && !faultActive);
  const hints = [
    faultActive ? 'A fault is active.' : 'One fault at a time. Killed and frozen nodes recover.',
    hasHolder || faultActive ? '' : 'Start a sale with Baton to have a holder.',
    ownsRedis ? '' : 'This Redis came from --redis, so the demo will not restart it.',
    separateLockStore ? 'The locks are in the store from --store, which no button affects. Redis holds only the shop’s data.' : '',
  ];
  setText(byId('fault-hint'), hints.join(' ').trim());
}

function showEvents({ events }) {
  const log = byId('events');
  for (const event of events.filter(({ id }) => id > lastEventId)) {
    const time = createElement('time', new Date(event.epochMillis).toLocaleTimeString('en-GB'));
    log.append(createElement('p', time, createElement('span', event.text)));
    log.scrollTop = log.scrollHeight;
  }
  lastEventId = events.at(-1)?.id ?? 0;
}

/** Shows why the launcher cannot be used, and disables its controls. */
function showUnavailable(state) {
  const banner = byId('connection');
  banner.className = `banner ${state ? 'waiting' : 'bad'}`;
  setText(banner, state
    ? `The demo is starting. Waiting for ${state.startupWaitingFor}.`
    : 'The demo does not respond. Is scripts/demo still running?');
  ['start', 'stop', ...FAULTS].forEach((id) => setEnabled(byId(id), false));
  showSaleUnavailable(state);
}

async function refresh() {
  const started = performance.now();
  const state = await fetch('/demo/state', { signal: AbortSignal.timeout(STATE_TIMEOUT_MILLIS) })
    .then((response) => response.json())
    .catch(() => null);
  if (state && !runId) {
    runId = state.runId;
    restoreUploads(runId);
  }
  // Scores, events and files all belong to one launch of the demo.
  if (state && state.runId !== runId) return location.reload();

  const isReady = Boolean(state?.nodes);
  setTimeout(refresh, isReady ? SAMPLE_MILLIS - (performance.now() - started) : RETRY_MILLIS);
  byId('connection').hidden = isReady;
  if (isReady) [showSale, showTimeline, showFaults, showEvents].forEach((show) => show(state));
  else showUnavailable(state);
  showUploadStalls(state);
}

for (const fault of FAULTS) {
  byId(fault).onclick = () => postControl(byId(fault), `/demo/${fault}`, byId('fault-error'));
}
byId('stop').onclick = () => postControl(byId('stop'), '/demo/stop-sale', byId('sale-error'));
byId('sale-form').onsubmit = (event) => {
  event.preventDefault();
  const config = new URLSearchParams(new FormData(event.target));
  postControl(byId('start'), `/demo/sale?${config}`, byId('sale-error'));
};
byId('files').onchange = ({ target }) => {
  [...target.files].forEach(uploadFile);
  target.value = ''; // so that the same file can be chosen again
};
refresh();
