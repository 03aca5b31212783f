package dev.baton;

/** The thread was interrupted while it waited. It holds nothing, and its flag is still set. */
public final class LockInterruptedException extends BatonException {
  private static final long serialVersionUID = 1;

  public LockInterruptedException(String message) {
    super(message, null);
  }
}
