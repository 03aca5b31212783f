package dev.baton.spring.internal.transaction;

import dev.baton.Baton;
import dev.baton.Locker;
import dev.baton.spring.internal.persistence.StaleStateException;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What a call locks.
 *
 * @param locker the client's locker for {@code names} and {@code mode}
 * @param names sorted, and each once
 * @param methodName the annotated method, or null for a call of the {@link Baton} bean
 */
public record LockRequest(
    Baton client,
    Locker locker,
    List<String> names,
    LockMode mode,
    DatabaseScope scope,
    @Nullable String methodName) {

  /** The client validates the names. */
  static LockRequest of(
      Baton client, Collection<String> names, DatabaseScope scope, @Nullable String methodName) {
    Locker locker = client.on(names);
    List<String> sorted = List.copyOf(names.size() == 1 ? names : new TreeSet<>(names));
    return new LockRequest(client, locker, sorted, LockMode.EXCLUSIVE, scope, methodName);
  }

  public LockRequest withMode(LockMode option) {
    return new LockRequest(client, option.applyTo(locker), names, option, scope, methodName);
  }

  LockRequest withNames(List<String> subset) {
    return new LockRequest(client, getLockerFor(subset), subset, mode, scope, methodName);
  }

  /** Returns the client's locker for some of the names. */
  public Locker getLockerFor(List<String> subset) {
    return subset.size() == names.size() ? locker : mode.applyTo(client.on(subset));
  }

  /** Names the method, the cause and the fixes. */
  public IllegalStateException newRefusal(StaleStateException staleState) {
    String cause = staleState.getMessage();
    return new IllegalStateException(
        methodName != null
            ? "@WithLock on %s: %s If the lock does not guard that database, set guardsDatabase = false."
                .formatted(methodName, cause)
            : "The lock in %s: %s If the lock does not guard that database, take it from NonTransactionalBaton.of(baton)."
                .formatted(findCaller(), cause));
  }

  private static String findCaller() {
    return StackWalker.getInstance()
        .walk(frames ->
            frames
                .filter(frame -> !frame.getClassName().startsWith("dev.baton.spring.internal."))
                .findFirst()
                .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                .orElseThrow());
  }
}
