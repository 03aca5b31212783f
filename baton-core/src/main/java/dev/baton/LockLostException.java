package dev.baton;

/** A lease ended before its owner closed it, so others may have held the lock since. */
public final class LockLostException extends BatonException {
  private static final long serialVersionUID = 1;

  public LockLostException(String message) {
    super(message, null);
  }
}
