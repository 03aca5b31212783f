// The card of each upload. Cards are kept in sessionStorage, so that they survive a reload.

import { byId, createElement, setText } from './dom.js';

const STORAGE_KEY = 'uploads';
const cards = new Set();
let currentRunId = null;

const formatPercent = (fraction) => `${Math.floor(100 * fraction)}%`;

function saveCards() {
  if (!currentRunId) return;
  const uploads = Array.from(cards, (card) => card.record);
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ runId: currentRunId, uploads }));
}

/** Shows the cards from before a reload, unless they are from another launch of the demo. */
export function restoreUploads(runId) {
  currentRunId = runId;
  const saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  for (const record of saved?.runId === runId ? saved.uploads : []) {
    const card = new UploadCard(record);
    if (record.sha256) card.showDone(record.sha256);
    else card.showInterrupted();
  }
}
addEventListener('pagehide', saveCards);

export class UploadCard {
  #element = byId('upload').content.firstElementChild.cloneNode(true);

  /** `record` has `name` and `size`, and later `identifier`, `progress`, `error` and `sha256`. */
  constructor(record) {
    this.record = record;
    this.#find('.name').textContent = record.name;
    this.#find('progress').value = record.progress ?? 0;
    this.#find('.resume button').onclick = () => byId('files').click();
    byId('uploads').prepend(this.#element);
    cards.add(this);
  }

  #find(selector) {
    return this.#element.querySelector(selector);
  }

  showStatus(text) {
    setText(this.#find('.status'), text);
  }

  showHashing(fraction) {
    this.showStatus(`Computing the SHA-256, ${formatPercent(fraction)}`);
  }

  /** Replaces the stopped cards of the same file. */
  showStarted(identifier, chunkCount) {
    for (const card of cards) {
      const { record } = card;
      const isSameFile = record.identifier ? record.identifier === identifier : record.name === this.record.name;
      if (isSameFile && !card.#find('.resume').hidden) {
        card.#element.remove();
        cards.delete(card);
      }
    }
    this.record.identifier = identifier;
    this.#find('.chunks').append(...Array.from({ length: chunkCount }, () => createElement('li')));
    this.showProgress(0);
  }

  showProgress(fraction) {
    this.record.progress = this.#find('progress').value = fraction;
    this.showStatus(formatPercent(fraction));
  }

  /** Keeps the first label that a chunk gets. */
  labelChunk(index, label) {
    const square = this.#find('.chunks').children[index];
    square.textContent = square.dataset.node ??= label;
  }

  showFailed(error) {
    this.record.error = error;
    this.#find('.status').classList.add('bad');
    this.showStatus(`Failed: ${error}`);
    this.#find('.resume').hidden = false;
  }

  showInterrupted() {
    if (this.record.error) return this.showFailed(this.record.error);
    this.showStatus(`Interrupted at ${formatPercent(this.record.progress ?? 0)} by a reload`);
    this.#find('.resume').hidden = false;
  }

  showDone(sha256) {
    const { name, size, identifier } = Object.assign(this.record, { sha256 });
    this.showProgress(1);
    this.showStatus(`Done, ${size.toLocaleString('en')} bytes`);
    this.#find('code').textContent = sha256;
    Object.assign(this.#find('a'), { href: `/files/${identifier}`, download: name });
    this.#find('.result').hidden = false;
  }
}
