package dev.baton.internal.support;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** Identifies the process that holds a lock or ran a job. Stores keep it as {@code pid@host}. */
public record ProcessId(long pid, String host) {
  /**
   * Returns the id of this process. The first call resolves the host name and can block on DNS, so
   * the engine makes it before it opens a store.
   */
  public static ProcessId current() {
    return Current.ID;
  }

  /** Parses the result of {@link #toString}. */
  public static ProcessId parse(String text) {
    int separatorIndex = text.indexOf('@');
    if (separatorIndex < 1) {
      throw new IllegalArgumentException(
          "A process id must have the form pid@host, but was " + Escaper.quote(text));
    }
    return new ProcessId(
        Long.parseLong(text, 0, separatorIndex, 10), text.substring(separatorIndex + 1));
  }

  @Override
  public String toString() {
    return pid + "@" + host;
  }

  private static final class Current {
    static final ProcessId ID = new ProcessId(ProcessHandle.current().pid(), resolveHostName());

    private static String resolveHostName() {
      try {
        return InetAddress.getLocalHost().getHostName();
      } catch (UnknownHostException _) {
        return "unknown";
      }
    }
  }
}
