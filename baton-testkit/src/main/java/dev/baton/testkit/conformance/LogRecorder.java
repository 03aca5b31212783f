package dev.baton.testkit.conformance;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects Baton's messages from {@code java.util.logging}, until it is closed. */
final class LogRecorder extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger("dev.baton");
  private final List<String> messages = new CopyOnWriteArrayList<>();

  LogRecorder() {
    logger.addHandler(this);
  }

  List<String> getMessages() {
    return messages;
  }

  @Override
  public void publish(LogRecord entry) {
    messages.add(entry.getMessage());
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
  }
}
