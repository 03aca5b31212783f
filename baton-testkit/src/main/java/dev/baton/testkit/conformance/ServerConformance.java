package dev.baton.testkit.conformance;

/**
 * The conformance suite for a store with a server. To {@link StoreConformance} it adds client
 * crashes, network faults and server outages.
 */
public abstract class ServerConformance extends StoreConformance
    implements CrashContract,
        LostMessageContract,
        OutageContract,
        RecipeFaultContract,
        PartitionContract {
  private final ServerFixture server;

  /** Takes ownership of {@code server}, and closes it after the test. */
  protected ServerConformance(ServerFixture server) {
    super(server);
    this.server = context().register(server);
  }

  @Override
  public final ServerFixture server() {
    return server;
  }

  @Override
  public final long countStoredEntries() {
    return server.countStoredEntries();
  }
}
