package dev.baton.shop;

import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A file's name, size and division into chunks. It must be equal for all chunks of an upload. */
record ChunkLayout(String filename, long totalSize, long chunkSize, int totalChunks) {

  long getChunkSize(int number) {
    return number < totalChunks ? chunkSize : totalSize - (totalChunks - 1) * chunkSize;
  }

  /** Default identifiers drop non-ASCII letters, so two files may differ only by name. */
  void requireSameFile(ChunkLayout other) {
    requireSame("totalSize", totalSize, other.totalSize);
    requireSame("filename", filename, other.filename);
  }

  void requireSameChunks(ChunkLayout other) {
    requireSameFile(other);
    requireSame("chunkSize", chunkSize, other.chunkSize);
    requireSame("totalChunks", totalChunks, other.totalChunks);
  }

  private static void requireSame(String field, Object stored, Object actual) {
    if (!stored.equals(actual)) {
      throw new ResponseStatusException(
          HttpStatus.CONFLICT,
          "This identifier is in use with %s %s, not %s. Choose another identifier."
              .formatted(field, stored, actual));
    }
  }
}
