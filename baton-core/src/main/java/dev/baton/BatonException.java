package dev.baton;

import org.jspecify.annotations.Nullable;

/** The base of Baton's exceptions, all of which are unchecked. */
public abstract class BatonException extends RuntimeException {
  private static final long serialVersionUID = 1;

  BatonException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
