package dev.baton.shop;

import dev.baton.BatonException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Removes chunks and temporary files that are unmodified for {@link UploadService#EXPIRY}. */
@Component
class UploadSweeper {
  private static final Logger LOG = LoggerFactory.getLogger(UploadSweeper.class);

  private final SharedDirectory directory;
  private final UploadService uploads;

  UploadSweeper(SharedDirectory directory, UploadService uploads) {
    this.directory = directory;
    this.uploads = uploads;
  }

  @Scheduled(fixedDelayString = "${shop.sweep-every}")
  void sweep() throws IOException {
    listAbandoned(directory.getTempDirectory()).forEach(SharedDirectory::delete);
    for (Path chunks : listAbandoned(directory.getChunksRoot())) {
      try {
        uploads.removeIfAbandoned(chunks.getFileName().toString());
      } catch (BatonException | IOException e) {
        LOG.info("Leaving {} to the next sweep: {}", chunks, e.toString());
      }
    }
  }

  static boolean isAbandoned(Path path) {
    long modifiedMillis = path.toFile().lastModified(); // Zero if another node has removed it.
    return modifiedMillis != 0
        && modifiedMillis < Instant.now().minus(UploadService.EXPIRY).toEpochMilli();
  }

  private static List<Path> listAbandoned(Path parent) throws IOException {
    try (Stream<Path> entries = Files.list(Files.createDirectories(parent))) {
      return entries.filter(UploadSweeper::isAbandoned).toList();
    }
  }
}
