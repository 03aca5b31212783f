package dev.baton.shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.web.bind.annotation.RequestMethod.GET;
import static org.springframework.web.bind.annotation.RequestMethod.HEAD;
import static org.springframework.web.bind.annotation.RequestMethod.POST;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Locale;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class StockController {
  private static final int MAX_BODY_BYTES = 1024;
  private static final int MAX_WORK_MILLIS = 1000;

  private final StockService stock;

  StockController(StockService stock) {
    this.stock = stock;
  }

  @RequestMapping(
      path = "/cut",
      method = {GET, POST})
  ResponseEntity<String> sellItem(
      @RequestParam(defaultValue = "baton") String lock,
      @RequestParam(defaultValue = "0") String work)
      throws InterruptedException {
    Duration delay =
        Duration.ofMillis(FieldValidator.parseNumber("work", work, 0, MAX_WORK_MILLIS));
    return newNumberResponse(
        switch (lock.strip().toLowerCase(Locale.ROOT)) {
          case "baton" -> stock.sellWithLock(delay);
          case "jvm" -> stock.sellWithJvmLock(delay);
          case "none" -> stock.sellWithoutLock(delay);
          default ->
              throw new ResponseStatusException(
                  HttpStatus.BAD_REQUEST,
                  "lock must be none, jvm or baton, but is \"" + lock + "\".");
        });
  }

  /** Spring would otherwise handle HEAD by running the GET, which sells an item. */
  @RequestMapping(path = "/cut", method = HEAD)
  ResponseEntity<Void> refuseHead() {
    return ResponseEntity.status(HttpStatus.METHOD_NOT_ALLOWED)
        .allow(HttpMethod.GET, HttpMethod.POST)
        .build();
  }

  @GetMapping("/stock")
  ResponseEntity<String> getCount() {
    return newNumberResponse(stock.getCount());
  }

  @PutMapping("/stock")
  ResponseEntity<String> setCount(
      InputStream body,
      @RequestHeader(name = HttpHeaders.IF_NONE_MATCH, defaultValue = "") String ifNoneMatch)
      throws IOException {
    long count = readCount(body);
    if (!stock.setCount(count, ifNoneMatch.equals("*"))) {
      throw new ResponseStatusException(
          HttpStatus.PRECONDITION_FAILED, "If-None-Match is *, but the stock already exists.");
    }
    return newNumberResponse(count);
  }

  private static long readCount(InputStream body) throws IOException {
    byte[] bytes = body.readNBytes(MAX_BODY_BYTES + 1);
    if (bytes.length > MAX_BODY_BYTES) {
      throw newBadCountException("is longer than " + MAX_BODY_BYTES + " bytes");
    }
    String text = new String(bytes, UTF_8).strip();
    if (text.isEmpty()) {
      throw newBadCountException("is empty");
    }
    if (!text.matches("[0-9]+")) {
      throw newBadCountException(
          text.matches("-[0-9.]+") ? "is negative" : "is not a whole number");
    }
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw newBadCountException("is larger than " + Long.MAX_VALUE);
    }
  }

  private static ResponseStatusException newBadCountException(String cause) {
    return new ResponseStatusException(
        HttpStatus.BAD_REQUEST, "The body " + cause + ". Send digits only, such as 500.");
  }

  private static ResponseEntity<String> newNumberResponse(long value) {
    return ErrorResponses.newTextResponse(HttpStatus.OK).body(Long.toString(value));
  }
}
