package dev.baton.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.shop.UploadService.Progress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.FileSystemResource;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRange;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.server.ResponseStatusException;

/** Implements the protocol of simple-uploader.js. */
@RestController
class UploadController {
  private final UploadService uploads;
  private final SharedDirectory directory;

  UploadController(UploadService uploads, SharedDirectory directory) {
    this.uploads = uploads;
    this.directory = directory;
  }

  @GetMapping("/upload")
  ResponseEntity<Progress> probe(@RequestParam Map<String, String> fields) {
    return respond(Chunk.parse(fields), null);
  }

  @PostMapping("/upload")
  ResponseEntity<Progress> store(
      @RequestParam(required = false) @Nullable MultipartFile file,
      @RequestParam Map<String, String> fields) {
    if (file == null) {
      throw FieldValidator.newBadRequest(
          "Send a multipart form with the chunk in a file part named \"file\".");
    }
    Chunk chunk = Chunk.parse(fields);
    chunk.requireSize("The part \"file\"", file.getSize());
    return respond(chunk, file);
  }

  @GetMapping("/files/{identifier}")
  ResponseEntity<Resource> download(
      @PathVariable String identifier,
      @RequestHeader(name = HttpHeaders.RANGE, required = false) @Nullable String range)
      throws IOException {
    String uploadHash = SharedDirectory.hashText(identifier);
    SharedDirectory.MergedFile file =
        directory
            .findMergedFile(uploadHash)
            .orElseThrow(() ->
                new ResponseStatusException(
                    HttpStatus.NOT_FOUND, "No finished upload has this identifier."));
    Resource content = new FileSystemResource(directory.getContentPath(uploadHash));
    if (range != null && !isSatisfiable(range, content)) {
      // Spring would set this status too, but send the whole file with it.
      return ResponseEntity.status(HttpStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
          .header(HttpHeaders.CONTENT_RANGE, "bytes */" + content.contentLength())
          .build();
    }
    String name = file.layout().filename().replaceAll("[/\\\\]", "_");
    return ResponseEntity.ok()
        .contentType(MediaType.APPLICATION_OCTET_STREAM)
        .header("X-Content-Type-Options", "nosniff")
        .header(
            HttpHeaders.CONTENT_DISPOSITION,
            ContentDisposition.attachment().filename(name, UTF_8).build().toString())
        .body(content);
  }

  private static boolean isSatisfiable(String range, Resource content) {
    try {
      HttpRange.toResourceRegions(HttpRange.parseRanges(range), content);
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  private ResponseEntity<Progress> respond(Chunk chunk, @Nullable MultipartFile file) {
    try {
      Optional<Progress> progress = addChunk(chunk, file);
      return ResponseEntity.status(progress.isPresent() ? HttpStatus.OK : HttpStatus.NO_CONTENT)
          .cacheControl(CacheControl.noStore())
          .contentType(MediaType.APPLICATION_JSON)
          .body(progress.orElse(null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes the chunk's bytes to a temporary file before the lock is acquired. */
  private Optional<Progress> addChunk(Chunk chunk, @Nullable MultipartFile file)
      throws IOException {
    String uploadHash = SharedDirectory.hashText(chunk.identifier());
    if (file == null) {
      return probeChunk(uploadHash, chunk);
    }
    Path body = directory.newTempPath();
    try {
      file.transferTo(body);
      Optional<Progress> completed = uploads.findCompleted(uploadHash, chunk, body);
      return completed.isPresent() ? completed : uploads.addChunk(uploadHash, chunk, body);
    } finally {
      SharedDirectory.delete(body);
    }
  }

  private Optional<Progress> probeChunk(String uploadHash, Chunk chunk) throws IOException {
    ChunkLayout layout = chunk.layout();
    // In this order, because a merge publishes the file before it removes the chunks.
    boolean stored =
        SharedDirectory.hasChunk(
            directory.getChunkDirectory(uploadHash, layout), layout, chunk.number());
    Optional<Progress> completed = uploads.findCompleted(uploadHash, chunk, null);
    return completed.isEmpty() && stored ? uploads.addChunk(uploadHash, chunk, null) : completed;
  }
}
