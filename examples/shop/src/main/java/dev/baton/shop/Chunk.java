package dev.baton.shop;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** The fields that simple-uploader.js sends in a probe or with a chunk. */
record Chunk(String identifier, ChunkLayout layout, int number) {
  private static final long MAX_FILE_BYTES = 8L << 30;
  private static final long MAX_CHUNK_SIZE = 32L << 20;
  private static final int MAX_CHUNKS = 10_000;

  static Chunk parse(Map<String, String> fields) {
    String identifier = FieldValidator.requireText("identifier", fields.get("identifier"), 300);
    if (identifier.matches("\\.\\.?") || identifier.contains("/") || identifier.contains("\\")) {
      throw FieldValidator.newBadRequest(
          "identifier must fit in /files/{identifier}: no / or \\, and not . or ..");
    }
    ChunkLayout layout =
        new ChunkLayout(
            FieldValidator.requireText("filename", fields.get("filename"), 255),
            parseLimited(fields, "totalSize", 0, MAX_FILE_BYTES),
            parseLimited(fields, "chunkSize", 1, MAX_CHUNK_SIZE),
            (int) parseLimited(fields, "totalChunks", 1, MAX_CHUNKS));
    validateChunkCount(layout);
    int number =
        (int)
            FieldValidator.parseNumber(
                "chunkNumber", fields.get("chunkNumber"), 1, layout.totalChunks());
    Chunk chunk = new Chunk(identifier, layout, number);
    chunk.requireSize(
        "currentChunkSize",
        FieldValidator.parseNumber(
            "currentChunkSize", fields.get("currentChunkSize"), 0, 2 * MAX_CHUNK_SIZE));
    return chunk;
  }

  void requireSize(String field, long size) {
    if (size != layout.getChunkSize(number)) {
      throw FieldValidator.newBadRequest(
          "%s is %s bytes, but totalSize and chunkSize give chunk %s a size of %s."
              .formatted(field, size, number, layout.getChunkSize(number)));
    }
  }

  /** The remainder joins the last chunk, or with forceChunkSize is a chunk of its own. */
  private static void validateChunkCount(ChunkLayout layout) {
    long joined = Math.max(1, layout.totalSize() / layout.chunkSize());
    long forced = Math.max(1, (layout.totalSize() + layout.chunkSize() - 1) / layout.chunkSize());
    if (layout.totalChunks() != joined && layout.totalChunks() != forced) {
      throw FieldValidator.newBadRequest(
          "totalChunks is %s, but totalSize and chunkSize give %s (%s with forceChunkSize)."
              .formatted(layout.totalChunks(), joined, forced));
    }
  }

  private static long parseLimited(Map<String, String> fields, String name, long min, long limit) {
    String value = fields.getOrDefault(name, "").strip();
    if (value.matches("[0-9]{1,18}") && Long.parseLong(value) > limit) {
      throw new ResponseStatusException(
          HttpStatus.CONTENT_TOO_LARGE,
          name + " exceeds the limit of " + limit + ": it is " + value + ".");
    }
    return FieldValidator.parseNumber(name, value, min, limit);
  }
}
