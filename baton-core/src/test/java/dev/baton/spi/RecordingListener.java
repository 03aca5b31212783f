package dev.baton.spi;

import dev.baton.StoreUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records the events of one request. */
public class RecordingListener implements Request.Listener {
  public final List<String> events = new CopyOnWriteArrayList<>();
  public final CompletableFuture<Validity> grant = new CompletableFuture<>();

  @Override
  public void granted(long firstToken, Validity validity) {
    events.add("granted " + firstToken);
    grant.complete(validity);
  }

  @Override
  public void refused() {
    events.add("refused");
  }

  @Override
  public void rejected(String reason) {
    events.add("rejected");
  }

  @Override
  public void revoked() {
    events.add("revoked");
  }

  @Override
  public void failed(StoreUnavailableException outage) {
    events.add("failed");
  }

  @Override
  public void lost(String reason) {
    events.add("lost");
  }
}
