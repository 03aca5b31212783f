package dev.baton.shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.BatonException;
import dev.baton.StoreUnavailableException;
import io.lettuce.core.RedisException;
import java.io.UncheckedIOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedRuntimeException;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.transaction.TransactionException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.multipart.MaxUploadSizeExceededException;
import org.springframework.web.multipart.MultipartException;
import org.springframework.web.server.ResponseStatusException;

/** Turns each failure into a status and a line of plain text. */
@RestControllerAdvice
class ErrorResponses {
  private static final Logger LOG = LoggerFactory.getLogger(ErrorResponses.class);

  static ResponseEntity.BodyBuilder newTextResponse(HttpStatusCode status) {
    return ResponseEntity.status(status).contentType(new MediaType(MediaType.TEXT_PLAIN, UTF_8));
  }

  @ExceptionHandler
  ResponseEntity<String> handleStatusException(ResponseStatusException e) {
    return newTextResponse(e.getStatusCode()).body(e.getReason() + "\n");
  }

  /** The lock timed out, the lease was lost or the store is unavailable. A retry is safe. */
  @ExceptionHandler
  ResponseEntity<String> handleLockFailure(BatonException e) {
    Duration delay =
        e instanceof StoreUnavailableException unavailable
            ? unavailable.retryAfter()
            : Duration.ZERO;
    return newRetryResponse(delay).body(e.getMessage() + "\n");
  }

  @ExceptionHandler({DataAccessException.class, TransactionException.class})
  ResponseEntity<String> handleDataAccessFailure(NestedRuntimeException e) {
    String cause = String.valueOf(e.getMostSpecificCause().getMessage());
    if (cause.contains("WRONGTYPE")) {
      return newTextResponse(HttpStatus.INTERNAL_SERVER_ERROR)
          .body("The Redis key (num, or upload:<identifier>) is not a string. Delete it.\n");
    }
    String store = e.contains(RedisException.class) ? "Redis" : "The database";
    return newRetryResponse(Duration.ZERO)
        .body(store + " failed, so a change may or may not have been made: " + cause + "\n");
  }

  @ExceptionHandler
  ResponseEntity<String> handleIoFailure(UncheckedIOException e) {
    LOG.error("I/O on shop.files failed", e);
    return newRetryResponse(Duration.ZERO)
        .body("I/O on shop.files failed; the disk may be full. The node's log has the cause.\n");
  }

  @ExceptionHandler
  ResponseEntity<String> handleMultipartFailure(MultipartException e) {
    return e instanceof MaxUploadSizeExceededException
        ? newTextResponse(HttpStatus.CONTENT_TOO_LARGE)
            .body("The form is too large: a chunk has at most 64 MiB, beside a few short fields.\n")
        : newTextResponse(HttpStatus.BAD_REQUEST).body("The body is not a whole multipart form.\n");
  }

  @ExceptionHandler(HttpMessageNotReadableException.class)
  ResponseEntity<String> handleInvalidJson() {
    return newTextResponse(HttpStatus.BAD_REQUEST)
        .body(
            "The body must be JSON with 32-bit integers and no repeated key: {\"tea\":2,\"cup\":1} for a cart, or 100 for a stock.\n");
  }

  private static ResponseEntity.BodyBuilder newRetryResponse(Duration delay) {
    long seconds = Math.max(1, delay.plusMillis(999).toSeconds());
    return newTextResponse(HttpStatus.SERVICE_UNAVAILABLE)
        .header(HttpHeaders.RETRY_AFTER, Long.toString(seconds));
  }
}
