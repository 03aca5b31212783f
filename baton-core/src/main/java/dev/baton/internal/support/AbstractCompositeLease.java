package dev.baton.internal.support;

import dev.baton.Lease;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Leases on several names as one lease, which is lost when any part is. A subclass closes them. */
public abstract class AbstractCompositeLease implements Lease {
  private final List<? extends Lease> parts;

  /** {@code parts} has one lease for each name, sorted by name. */
  protected AbstractCompositeLease(List<? extends Lease> parts) {
    this.parts = parts;
  }

  @Override
  public String name() {
    return String.join(", ", names());
  }

  @Override
  public List<String> names() {
    return parts.stream().map(Lease::name).toList();
  }

  @Override
  public Lease of(String name) {
    for (Lease part : parts) {
      if (part.name().equals(name)) {
        return part;
      }
    }
    throw new IllegalArgumentException(
        this + " does not hold the name " + Escaper.quote(String.valueOf(name)));
  }

  @Override
  public long token() {
    throw new IllegalStateException(this + " has a token for each name. Use of(name).token().");
  }

  @Override
  public boolean isValid() {
    return parts.stream().allMatch(Lease::isValid);
  }

  @Override
  public void ensureValid() {
    parts.forEach(Lease::ensureValid);
  }

  @Override
  public void onLost(Runnable action) {
    if (action == null) {
      throw new IllegalArgumentException("action must not be null");
    }
    AtomicBoolean notified = new AtomicBoolean();
    Runnable runOnce =
        () -> {
          if (!notified.getAndSet(true)) {
            action.run();
          }
        };
    parts.forEach(part -> part.onLost(runOnce));
  }

  @Override
  public String toString() {
    return "The lease on " + parts.size() + " names";
  }
}
