package dev.baton.demo;

/** A failure that is reported by its message, without a stack trace. */
final class DemoException extends RuntimeException {
  private static final long serialVersionUID = 1;

  DemoException(String message) {
    super(message);
  }
}
