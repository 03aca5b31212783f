package dev.baton.shop;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.baton.Lease;
import dev.baton.redis.RedisFence;
import dev.baton.spring.CurrentLease;
import dev.baton.spring.WithLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Service;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * The set of chunks that each upload has received. A chunk reads it and writes it back, which is
 * unsafe without a lock. Throughout, {@code uploadHash} is the hash of an identifier.
 */
@Service
class UploadService {
  static final Duration EXPIRY = Duration.ofHours(10);
  private static final String LOCK = "'upload:' + #uploadHash";
  private static final Logger LOG = LoggerFactory.getLogger(UploadService.class);

  private final RedisFence fence;
  private final SharedDirectory directory;
  private final JsonMapper json;

  /** The value in Redis. */
  record ReceivedChunks(@JsonProperty("plan") ChunkLayout layout, NavigableSet<Integer> chunks) {}

  record Progress(int received, int total, boolean complete, @Nullable String sha256) {
    static Progress of(SharedDirectory.MergedFile file, ChunkLayout requested) {
      return new Progress(requested.totalChunks(), requested.totalChunks(), true, file.sha256());
    }
  }

  UploadService(RedisFence fence, SharedDirectory directory, JsonMapper json) {
    this.fence = fence;
    this.directory = directory;
    this.json = json;
  }

  /**
   * Adds a chunk to the set, and merges the file if the set is then full. A probe does the same
   * without a {@code body}, and so completes the work of a killed node.
   *
   * @return empty if there is no body and the chunk is not stored
   */
  @WithLock(key = LOCK, waitFor = "${shop.upload-wait}", failOnLoss = false)
  Optional<Progress> addChunk(String uploadHash, Chunk chunk, @Nullable Path body)
      throws IOException {
    Optional<Progress> completed = findCompleted(uploadHash, chunk, body);
    if (completed.isPresent()) {
      return completed;
    }
    ChunkLayout layout = chunk.layout();

    Lease lease = CurrentLease.get();
    RedisFence.Claim claim = fence.claim("upload:" + chunk.identifier(), lease);
    Path chunks = directory.getChunkDirectory(uploadHash, layout);
    ReceivedChunks received =
        claim
            .value()
            .flatMap(this::parse)
            .filter(stored ->
                Files.isDirectory(directory.getChunkDirectory(uploadHash, stored.layout())))
            .orElseGet(() -> scanChunks(chunks, layout));
    received.layout().requireSameChunks(layout);

    if (!SharedDirectory.hasChunk(chunks, layout, chunk.number())) {
      if (body == null) {
        return Optional.empty();
      }
      SharedDirectory.storeChunk(body, chunks, chunk.number());
    } else if (body != null) {
      SharedDirectory.requireSameAsStored(body, chunks, chunk);
    }
    directory.markActive(uploadHash);
    received.chunks().add(chunk.number());
    if (received.chunks().size() >= layout.totalChunks()) {
      received = scanChunks(chunks, layout); // Recorded chunks may have been deleted.
    }
    claim.set(json.writeValueAsString(received), EXPIRY);
    if (received.chunks().size() < layout.totalChunks()) {
      return Optional.of(new Progress(received.chunks().size(), layout.totalChunks(), false, null));
    }

    LOG.info("Merging upload {}", uploadHash);
    SharedDirectory.MergedFile merged = directory.merge(uploadHash, layout, lease);
    directory.removeChunks(uploadHash);
    return Optional.of(Progress.of(merged, layout));
  }

  /**
   * Returns the progress if the file is already merged, or throws a 409 if the chunk is not part of
   * that file. A merged file never changes, so this needs no lock.
   */
  Optional<Progress> findCompleted(String uploadHash, Chunk chunk, @Nullable Path body)
      throws IOException {
    Optional<SharedDirectory.MergedFile> mergedFile = directory.findMergedFile(uploadHash);
    if (mergedFile.isPresent()) {
      mergedFile.get().layout().requireSameFile(chunk.layout());
      if (body != null) {
        directory.requireSameAsMerged(body, uploadHash, chunk);
      }
    }
    return mergedFile.map(file -> Progress.of(file, chunk.layout()));
  }

  /** Checks again under the lock, because a chunk may have arrived since the sweep's check. */
  @WithLock(key = LOCK, waitFor = "0s", failOnLoss = false)
  void removeIfAbandoned(String uploadHash) throws IOException {
    if (UploadSweeper.isAbandoned(directory.getChunksRoot().resolve(uploadHash))) {
      CurrentLease.get().ensureValid();
      directory.removeChunks(uploadHash);
    }
  }

  /** A client never resends a chunk that got its 200, so a lost set must be rebuilt. */
  private static ReceivedChunks scanChunks(Path chunks, ChunkLayout layout) {
    NavigableSet<Integer> numbers = new TreeSet<>();
    IntStream.rangeClosed(1, layout.totalChunks())
        .filter(number -> SharedDirectory.hasChunk(chunks, layout, number))
        .forEach(numbers::add);
    return new ReceivedChunks(layout, numbers);
  }

  private Optional<ReceivedChunks> parse(String value) {
    try {
      return Optional.ofNullable(
          json.readerFor(ReceivedChunks.class)
              .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
              .readValue(value));
    } catch (JacksonException e) {
      LOG.warn("An upload's set in Redis is unreadable; rebuilding it from the stored chunks");
      return Optional.empty();
    }
  }
}
