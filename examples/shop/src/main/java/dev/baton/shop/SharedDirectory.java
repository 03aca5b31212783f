package dev.baton.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.baton.Lease;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.util.FileSystemUtils;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.databind.json.JsonMapper;

/**
 * The chunks and files that all nodes share. Paths contain only hashes and numbers, never user
 * input. Each entry is created and removed by an atomic rename, so no node reads a partial one.
 */
@Component
class SharedDirectory {
  private static final String CONTENT = "content";
  private static final String METADATA = "about.json";
  private static final int BLOCK_BYTES = 64 * 1024;

  private final Path temp;
  private final Path chunks;
  private final Path files;
  private final JsonMapper json;

  record MergedFile(@JsonProperty("plan") ChunkLayout layout, String sha256) {}

  SharedDirectory(@Value("${shop.files}") String directory, JsonMapper json) throws IOException {
    if (directory.isBlank()) {
      throw new IllegalArgumentException(
          "shop.files is empty. Set it to a directory that all nodes share.");
    }
    Path root = Path.of(directory.strip());
    this.temp = Files.createDirectories(root.resolve("upload-temp"));
    this.chunks = Files.createDirectories(root.resolve("upload-chunks"));
    this.files = Files.createDirectories(root.resolve("upload-files"));
    this.json = json;
  }

  /** Returns the SHA-256 of {@code text}, which is safe in paths and lock names. */
  static String hashText(String text) {
    return HexFormat.of().formatHex(newSha256Digest().digest(text.getBytes(UTF_8)));
  }

  Path getTempDirectory() {
    return temp;
  }

  /** Holds {@code <hash of the identifier>/<hash of the layout>/<chunk number>}. */
  Path getChunksRoot() {
    return chunks;
  }

  Path newTempPath() throws IOException {
    return Files.createDirectories(temp).resolve(UUID.randomUUID().toString());
  }

  /** One directory per layout separates two files with one identifier if Redis loses its data. */
  Path getChunkDirectory(String uploadHash, ChunkLayout layout) {
    return chunks.resolve(uploadHash).resolve(hashText(json.writeValueAsString(layout)));
  }

  static boolean hasChunk(Path chunkDirectory, ChunkLayout layout, int number) {
    File chunk = chunkDirectory.resolve(Integer.toString(number)).toFile();
    return chunk.isFile() && chunk.length() == layout.getChunkSize(number);
  }

  static void storeChunk(Path body, Path chunkDirectory, int number) throws IOException {
    Path chunk = Files.createDirectories(chunkDirectory).resolve(Integer.toString(number));
    Files.move(body, chunk, ATOMIC_MOVE);
  }

  /** Throws a 409 unless {@code body} has the bytes of the stored chunk. */
  static void requireSameAsStored(Path body, Path chunkDirectory, Chunk chunk) throws IOException {
    requireSameBytes(body, chunkDirectory.resolve(Integer.toString(chunk.number())), 0, chunk);
  }

  /** Throws a 409 unless {@code body} has the bytes of the chunk's range in the merged file. */
  void requireSameAsMerged(Path body, String uploadHash, Chunk chunk) throws IOException {
    long offset = (chunk.number() - 1) * chunk.layout().chunkSize();
    requireSameBytes(body, getContentPath(uploadHash), offset, chunk);
  }

  private static void requireSameBytes(Path body, Path stored, long offset, Chunk chunk)
      throws IOException {
    try (InputStream actual = Files.newInputStream(body);
        InputStream expected = Files.newInputStream(stored)) {
      expected.skipNBytes(offset);
      for (long remaining = Files.size(body); remaining > 0; remaining -= BLOCK_BYTES) {
        byte[] block = actual.readNBytes(BLOCK_BYTES);
        if (!Arrays.equals(block, expected.readNBytes(block.length))) {
          throw new ResponseStatusException(
              HttpStatus.CONFLICT,
              "Chunk %s of this identifier is already stored with other bytes. Derive the identifier from the file's content."
                  .formatted(chunk.number()));
        }
      }
    }
  }

  void markActive(String uploadHash) throws IOException {
    Files.setLastModifiedTime(chunks.resolve(uploadHash), FileTime.from(Instant.now()));
  }

  Optional<MergedFile> findMergedFile(String uploadHash) {
    Path metadata = files.resolve(uploadHash).resolve(METADATA);
    return Files.exists(metadata)
        ? Optional.of(json.readValue(metadata, MergedFile.class))
        : Optional.empty();
  }

  Path getContentPath(String uploadHash) {
    return files.resolve(uploadHash).resolve(CONTENT);
  }

  /**
   * Concatenates the chunks in a staging directory, and renames it. A rename cannot replace a
   * non-empty directory, so a holder that was paused past its lease cannot replace a merged file.
   */
  MergedFile merge(String uploadHash, ChunkLayout layout, Lease lease) throws IOException {
    Path source = getChunkDirectory(uploadHash, layout);
    // Inside the chunk directory, so that it is removed with the chunks if this node is killed.
    Path stagingDirectory = Files.createDirectory(source.resolve("draft-" + UUID.randomUUID()));
    try {
      MessageDigest digest = newSha256Digest();
      try (FileOutputStream file =
          new FileOutputStream(stagingDirectory.resolve(CONTENT).toFile())) {
        OutputStream out = new DigestOutputStream(file, digest);
        for (int number = 1; number <= layout.totalChunks(); number++) {
          lease.ensureValid();
          try (InputStream in = Files.newInputStream(source.resolve(Integer.toString(number)))) {
            in.transferTo(out);
          }
        }
        file.getFD().sync();
      }
      MergedFile mergedFile = new MergedFile(layout, HexFormat.of().formatHex(digest.digest()));
      try (FileOutputStream metadata =
          new FileOutputStream(stagingDirectory.resolve(METADATA).toFile())) {
        metadata.write(json.writeValueAsBytes(mergedFile));
        metadata.getFD().sync();
      }
      lease.ensureValid();
      Files.move(stagingDirectory, Files.createDirectories(files).resolve(uploadHash), ATOMIC_MOVE);
      return mergedFile;
    } catch (IOException e) {
      lease.ensureValid(); // A later holder may have removed the chunks.
      throw e;
    } finally {
      delete(stagingDirectory);
    }
  }

  void removeChunks(String uploadHash) throws IOException {
    delete(Files.move(chunks.resolve(uploadHash), newTempPath(), ATOMIC_MOVE));
  }

  /** Never throws. A later sweep removes anything that remains. */
  static void delete(Path path) {
    FileSystemUtils.deleteRecursively(path.toFile());
  }

  private static MessageDigest newSha256Digest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }
}
