// Reads files one chunk at a time, so that memory use does not depend on their size.

export const CHUNK_BYTES = 1024 * 1024;
const FILE_CHANGED = 'the file changed on disk, or can no longer be read.';

export async function computeSha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

async function readChunk(file, index) {
  try {
    return await file.slice(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES).arrayBuffer();
  } catch (cause) {
    throw new Error(FILE_CHANGED, { cause });
  }
}

/** Returns the SHA-256 of the whole file and of each chunk. An empty file has one chunk. */
export async function hashFile(file, onProgress) {
  const hasher = await hashwasm.createSHA256(); // crypto.subtle cannot hash incrementally.
  const chunkCount = Math.max(1, Math.ceil(file.size / CHUNK_BYTES));
  const chunkHashes = [];
  for (let index = 0; index < chunkCount; index++) {
    onProgress(index / chunkCount);
    const bytes = await readChunk(file, index);
    hasher.update(new Uint8Array(bytes));
    chunkHashes.push(await computeSha256(bytes));
  }
  return { sha256: hasher.digest('hex'), chunkHashes };
}

/** Browsers detect a change by modification time at best, so this compares the content too. */
export async function readUnchangedChunk(file, index, expectedHash) {
  const bytes = await readChunk(file, index);
  if ((await computeSha256(bytes)) !== expectedHash) throw new Error(FILE_CHANGED);
  return new Blob([bytes]);
}
