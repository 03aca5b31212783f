import { CHUNK_BYTES, computeSha256, hashFile, readUnchangedChunk } from './file-reader.js';
import { describeStall, STALL_MILLIS } from './stall.js';
import { UploadCard } from './upload-card.js';

const CLIENT_ERRORS = Array.from({ length: 100 }, (_, index) => 400 + index);
const activeTransfers = new Set();

/** Sends the chunks of one file with simple-uploader.js. */
class Transfer {
  #card;
  #loadedChunks = new Set();
  #lastProgressAt = performance.now();
  #retryReason = null;

  constructor(card) {
    this.#card = card;
  }

  /** Resolves with the SHA-256 of the merged file, as the shop computed it. */
  send(source, identifier, chunkHashes) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const uploader = new Uploader({
      target: '/upload',
      generateUniqueIdentifier: () => identifier,
      chunkSize: CHUNK_BYTES,
      forceChunkSize: true,
      // Longer than a lease, a grace period or the start-up of the nodes.
      maxChunkRetries: 180,
      chunkRetryInterval: 1000,
      permanentErrors: [...CLIENT_ERRORS, 500, 501],
      progressCallbacksInterval: 100,
      readFileFn: (file, type, start, end, chunk) => {
        this.#releaseStoredChunks();
        this.#loadedChunks.add(chunk);
        readUnchangedChunk(source, chunk.offset, chunkHashes[chunk.offset])
          .then((blob) => activeTransfers.has(this) && chunk.readFinished(blob), reject);
      },
      processResponse: (body, done, file, chunk) => {
        const isStored = chunk.xhr.status === 200;
        if (isStored) this.#card.labelChunk(chunk.offset, chunk.xhr.getResponseHeader('Demo-Node'));
        this.#retryReason = isStored ? null : body;
        done(null, body);
      },
    });
    uploader.on('filesSubmitted', () => uploader.upload());
    uploader.on('fileProgress', (root, file) => this.#showProgress(file));
    uploader.on('fileError', (root, file, body) => reject(new Error(body || 'the shop did not respond.')));
    uploader.on('fileSuccess', (root, file) => {
      this.#releaseStoredChunks();
      // Responses arrive in any order, so the last is not always the one that merged the file.
      const merged = file.chunks.map((chunk) => JSON.parse(chunk.message())).find(({ complete }) => complete);
      if (merged) resolve(merged.sha256);
      else reject(new Error('the shop has lost some chunks.'));
    });

    activeTransfers.add(this);
    uploader.addFile(source);
    return promise.finally(() => {
      activeTransfers.delete(this);
      uploader.cancel();
    });
  }

  /** The library would keep every chunk's bytes until the upload ends. */
  #releaseStoredChunks() {
    for (const chunk of this.#loadedChunks) {
      if (chunk.status() !== 'success') continue;
      chunk.bytes = null;
      this.#loadedChunks.delete(chunk);
      this.#card.labelChunk(chunk.offset, '✓');
    }
  }

  #showProgress(file) {
    if (!activeTransfers.has(this) || file.error) return;
    this.#releaseStoredChunks();
    if (file.progress() > this.#card.record.progress) {
      this.#lastProgressAt = performance.now();
      this.#card.showProgress(file.progress());
    }
  }

  showStall(state) {
    if (performance.now() - this.#lastProgressAt < STALL_MILLIS) return;
    const defaultCause = this.#card.record.progress === 1 ? 'the shop to merge the chunks' : undefined;
    this.#card.showStatus(describeStall(state, this.#retryReason, defaultCause));
  }
}

export function showUploadStalls(state) {
  activeTransfers.forEach((transfer) => transfer.showStall(state));
}

export async function uploadFile(source) {
  const card = new UploadCard({ name: source.name, size: source.size });
  try {
    const { sha256, chunkHashes } = await hashFile(source, (fraction) => card.showHashing(fraction));
    // The shop stores one name per identifier, so a copy with another name needs its own.
    const identifier = await computeSha256(new TextEncoder().encode(sha256 + source.name));
    card.showStarted(identifier, chunkHashes.length);
    const mergedSha256 = await new Transfer(card).send(source, identifier, chunkHashes);
    if (mergedSha256 !== sha256) {
      throw new Error(`the shop’s copy has the SHA-256 ${mergedSha256}, not ${sha256}. Rename the file and upload it again.`);
    }
    card.showDone(sha256);
  } catch (error) {
    card.showFailed(error.message);
  }
}
