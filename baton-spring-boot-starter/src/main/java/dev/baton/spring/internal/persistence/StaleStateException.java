package dev.baton.spring.internal.persistence;

/**
 * The thread's view of the database cannot be made current. The message gives the cause and the
 * fix; the caller adds the name of the locked method.
 */
public final class StaleStateException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  StaleStateException(String message) {
    super(message);
  }

  static StaleStateException forSnapshot(String cause) {
    return new StaleStateException(
        cause
            + ", so it can read from a snapshot that predates the previous holder's commit. Run the"
            + " transaction at READ COMMITTED, or take one outer lock on all the names before it begins.");
  }
}
