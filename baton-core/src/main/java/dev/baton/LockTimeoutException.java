package dev.baton;

/** Someone else held the lock for the whole wait. The message names the holder. */
public final class LockTimeoutException extends BatonException {
  private static final long serialVersionUID = 1;

  public LockTimeoutException(String message) {
    super(message, null);
  }
}
