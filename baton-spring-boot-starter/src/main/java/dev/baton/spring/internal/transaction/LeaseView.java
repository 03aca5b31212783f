package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.internal.support.AbstractCompositeLease;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call's view of several names, which may have been granted at different times. */
public final class LeaseView extends AbstractCompositeLease {
  private LeaseView(List<Lease> parts) {
    super(parts);
  }

  /** Takes one lease for each name, sorted by name. */
  public static Lease of(List<Lease> parts) {
    return parts.size() == 1 ? parts.getFirst() : new LeaseView(parts);
  }

  /** Returns null while {@code lease} is valid. */
  public static @Nullable LockLostException findLoss(Lease lease) {
    try {
      lease.ensureValid();
      return null;
    } catch (LockLostException loss) {
      return loss;
    }
  }

  @Override
  public void close() {
    throw newCloseRefusal();
  }

  @Override
  public boolean release() {
    throw newCloseRefusal();
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    throw newCloseRefusal();
  }

  private static IllegalStateException newCloseRefusal() {
    return new IllegalStateException(
        "Do not close this lease. Baton releases it when the locked code and its transaction have ended.");
  }
}
