package dev.baton.cli;

import dev.baton.LockLostException;
import dev.baton.LockTimeoutException;
import dev.baton.StoreUnavailableException;

/** Exit codes, following sysexits.h and the POSIX shell. */
final class ExitCodes {
  static final int OK = 0;
  static final int NO_SUCH_GRANT = 1;
  static final int USAGE = 64;
  static final int STORE_UNAVAILABLE = 69;
  static final int UNEXPECTED = 70;
  static final int OUTPUT_FAILED = 74;
  static final int BUSY = 75;
  static final int LOST = 76;
  static final int NOT_EXECUTABLE = 126;
  static final int NOT_FOUND = 127;

  private ExitCodes() {}

  static int getSignalExitCode(int signalNumber) {
    return 128 + signalNumber;
  }

  /** Prints {@code reason} to standard error, and returns {@code code}. */
  static int reportFailure(int code, String reason) {
    System.err.println("baton: " + reason);
    return code;
  }

  static int reportFailure(Exception failure) {
    int code = getExitCode(failure);
    return reportFailure(code, code == UNEXPECTED ? failure.toString() : "" + failure.getMessage());
  }

  private static int getExitCode(Exception failure) {
    return switch (failure) {
      case LockTimeoutException _ -> BUSY;
      case LockLostException _ -> LOST;
      case StoreUnavailableException _ -> STORE_UNAVAILABLE;
      // Invalid input, a capacity mismatch, or permits on a store without semaphores.
      case IllegalArgumentException _, IllegalStateException _, UnsupportedOperationException _ ->
          USAGE;
      default -> UNEXPECTED;
    };
  }
}
