package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.testkit.DnsServer;
import dev.baton.testkit.MovableAddress;
import dev.baton.testkit.Ports;
import dev.baton.testkit.ResourceStack;
import dev.baton.testkit.conformance.ChildJvmClient.Command;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * The guarantees of a store whose one address moves to a new primary, while the old one keeps
 * serving its connections. The new primary has none of the old one's locks.
 */
public abstract class AddressMoveContract {
  protected static final String NAME = "stock";

  @RegisterExtension protected final ResourceStack resources = new ResourceStack();

  protected abstract int getOldPrimaryPort();

  protected abstract int getNewPrimaryPort();

  /** Returns a URL that works on both servers, with the default grace period. */
  protected abstract String createUrl(String host, int port);

  @Test
  void holderFollowsAddressAndKeepsLock() {
    MovableAddress address = startAddress();
    assertHolderFollowsAddress(connect(address.getPort()), address);
  }

  @Test
  void leaseExpiresBeforeNewPrimaryGrantsIfHolderCannotReachIt() {
    MovableAddress address = startAddress();
    Lease held = connect(address.getPort()).acquire(NAME, TEST_TIMEOUT);

    address.moveTo(Ports.free());
    Lease next = connect(getNewPrimaryPort()).acquire(NAME, TEST_TIMEOUT);

    assertThat(held.isValid()).as("the lease on the old primary is valid").isFalse();
    assertThat(next.isValid()).isTrue();
  }

  @Test
  void holderFollowsDnsRecordAndKeepsLock(@TempDir Path directory) throws IOException {
    int port = Ports.free();
    resources.register(new MovableAddress("127.0.0.1", port, getOldPrimaryPort()));
    resources.register(new MovableAddress("127.0.0.2", port, getNewPrimaryPort()));
    DnsServer dns = resources.register(new DnsServer());
    dns.setRecord("store." + DnsServer.DOMAIN, "127.0.0.1", 0);
    ChildJvmClient holder =
        resources.register(
            new ChildJvmClient(
                createUrl("store", port), dns.createJvmOptions(directory).toArray(String[]::new)));
    holder.acquire();

    dns.setRecord("store." + DnsServer.DOMAIN, "127.0.0.2", 0);
    CompletableFuture<Lease> waiter = waitOnNewPrimary(Contract.NAME);

    assertThat(holder.execute(Command.IS_VALID)).isEqualTo("true");
    assertThat(holder.execute(Command.RELEASE)).isEqualTo("true");
    assertThat(awaitResult(waiter).isValid()).isTrue();
  }

  @Test
  void clientsShareConfirmations() {
    MovableAddress address = startAddress();
    List<Baton> clients = Stream.generate(() -> connect(address.getPort())).limit(10).toList();
    List<Lease> held = clients.stream().map(AddressMoveContract::acquireUniqueLock).toList();
    int[] newConnectionCount = new int[1];

    Duration elapsed =
        measureDuration(() -> {
          int initialCount = address.getConnectionCount();
          sleepFor(SHORT_LEASE);
          newConnectionCount[0] = address.getConnectionCount() - initialCount;
        });

    assertThat(held).allMatch(Lease::isValid);
    // Without sharing, there would be ten for each heartbeat interval.
    assertThat(newConnectionCount[0])
        .isBetween(1, 5 * (int) (elapsed.dividedBy(SHORT_HEARTBEAT) + 1));
  }

  /** {@code holder} must be a client of {@code address}, which leads to the old primary. */
  protected final void assertHolderFollowsAddress(Baton holder, MovableAddress address) {
    Lease held = holder.acquire(NAME, TEST_TIMEOUT);

    address.moveTo(getNewPrimaryPort());
    CompletableFuture<Lease> waiter = waitOnNewPrimary(NAME);

    assertThat(held.release()).as("held until the release").isTrue();
    assertThat(awaitResult(waiter).token()).isGreaterThan(held.token());
  }

  protected final MovableAddress startAddress() {
    return resources.register(MovableAddress.to(getOldPrimaryPort()));
  }

  protected final Baton connect(int port) {
    return connect(Baton.builder().url(createUrl("127.0.0.1", port)));
  }

  protected final Baton connect(BatonBuilder builder) {
    return resources.register(builder.lease(SHORT_LEASE).closeTimeout(Duration.ZERO).connect());
  }

  /** Requests a held lock, and asserts that it is not granted when the grace period ends. */
  private CompletableFuture<Lease> waitOnNewPrimary(String name) {
    Baton client = connect(getNewPrimaryPort());
    CompletableFuture<Lease> waiter = client.acquireAsync(name, TEST_TIMEOUT);
    acquireUniqueLock(client).close();
    assertHoldsFor(SHORT_HEARTBEAT, () -> assertThat(waiter).as("a second grant").isNotDone());
    return waiter;
  }

  private static Lease acquireUniqueLock(Baton client) {
    return client.acquire(UUID.randomUUID().toString(), TEST_TIMEOUT);
  }
}
