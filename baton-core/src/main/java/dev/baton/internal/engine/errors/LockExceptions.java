package dev.baton.internal.engine.errors;

import static dev.baton.internal.support.Escaper.quote;
import static java.util.stream.Collectors.joining;

import dev.baton.Holder;
import dev.baton.LockInterruptedException;
import dev.baton.LockTimeoutException;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Escaper;
import dev.baton.internal.support.ProcessId;
import dev.baton.spi.Mode;
import java.time.Duration;
import java.util.List;

/** Creates the exceptions of calls that get no lock. */
public final class LockExceptions {
  private static final int MAX_NAMES_SHOWN = 5;

  private LockExceptions() {}

  public static LockTimeoutException newHeldInStore(
      String name, Duration waited, List<Holder> holders) {
    if (holders.isEmpty()) {
      return newTimeout(
          name,
          waited,
          "it was passing between holders, or another library held it (alsoLock). Wait longer.");
    }
    Holder holder = holders.getFirst();
    String others = holders.size() == 1 ? "" : ", among others,";
    return newHeldBy(
        name,
        waited,
        "process " + holder.pid() + " on host " + quote(holder.host()) + others,
        holder.age());
  }

  public static LockTimeoutException newHeldByCurrentThread(
      String name, Duration waited, Duration age) {
    return newTimeout(
        name,
        waited,
        "this very thread acquired it "
            + Durations.format(age)
            + " ago and still holds it. A Lease is not reentrant: close it first, or use"
            + " withLock or lock(name) for both acquisitions.");
  }

  public static LockTimeoutException newHeldByLocalThread(
      String name, Duration waited, Thread thread, Duration age) {
    ProcessId process = ProcessId.current();
    return newHeldBy(
        name,
        waited,
        "thread %s of this process (%d on host %s)"
            .formatted(quote(thread.getName()), process.pid(), quote(process.host())),
        age);
  }

  public static StoreUnavailableException newUnavailable(
      String name, Duration waited, StoreUnavailableException outage) {
    return new StoreUnavailableException(
        "No response for lock %s after %s. %s"
            .formatted(quote(name), Durations.format(waited), outage.getMessage()),
        outage.retryAfter(),
        outage.getCause());
  }

  public static LockInterruptedException newInterrupted(List<String> names) {
    return new LockInterruptedException("Interrupted while waiting for lock " + quoteNames(names));
  }

  public static IllegalStateException newRejected(String name, String reason) {
    return new IllegalStateException(
        "Lock " + quote(name) + " was refused because " + reason + ".");
  }

  public static IllegalStateException newUpgradeRefused(String name, Mode held, Mode requested) {
    return new IllegalStateException(
        "This thread holds lock %s as %s, and cannot upgrade to %s: it would wait for itself. Unlock it first, or acquire it as %s from the start."
            .formatted(
                quote(name), held.equals(requested) ? Mode.READ : held, requested, Mode.EXCLUSIVE));
  }

  public static IllegalStateException newClosed() {
    return new IllegalStateException("This Baton is closed. Close it only when the work is done.");
  }

  /** Returns the quoted names, followed by the mode unless it is exclusive. */
  public static String describeLock(List<String> names, Mode mode) {
    return quoteNames(names) + (mode.kind() == Mode.Kind.EXCLUSIVE ? "" : " (" + mode + ")");
  }

  /** Quotes the first five names, and counts the rest. */
  public static String quoteNames(List<String> names) {
    return names.stream().limit(MAX_NAMES_SHOWN).map(Escaper::quote).collect(joining(", "))
        + (names.size() > MAX_NAMES_SHOWN
            ? " and " + (names.size() - MAX_NAMES_SHOWN) + " more"
            : "");
  }

  private static LockTimeoutException newHeldBy(
      String name, Duration waited, String holder, Duration age) {
    return newTimeout(
        name,
        waited,
        holder
            + " has held it for "
            + Durations.format(age)
            + ". Wait longer, or try again later.");
  }

  private static LockTimeoutException newTimeout(String name, Duration waited, String reason) {
    return new LockTimeoutException(
        "Lock %s was not free after %s: %s"
            .formatted(quote(name), Durations.format(waited), reason));
  }
}
