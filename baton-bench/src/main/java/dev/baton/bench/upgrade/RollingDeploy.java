package dev.baton.bench.upgrade;

import static dev.baton.bench.upgrade.OldClient.JOB;
import static dev.baton.bench.upgrade.OldClient.LOCK;
import static dev.baton.bench.upgrade.OldClient.TICK;
import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Await.waitUntil;
import static java.util.stream.Collectors.joining;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.bench.Baseline;
import dev.baton.bench.upgrade.OldClient.Command;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.LocalServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * An old client that has run a job and holds a lock, and two new clients that start beside it. All
 * have default settings. The old client takes the lock whenever it can. Each check returns a remark
 * for the report, or throws.
 */
final class RollingDeploy implements AutoCloseable {
  private static final Duration WAIT = Duration.ofMinutes(1);
  private static final Duration TWO_HEARTBEATS = Duration.ofSeconds(2);

  /** Longer than the old client's grace period and lease. */
  private static final Duration OBSERVATION_TIME = Duration.ofSeconds(13);

  private static final Pattern CLEAR_REFUSAL = Pattern.compile("(?i)format|upgrade");

  record Servers(String url, List<? extends LocalServer> processes, Runnable flush, Runnable stop)
      implements AutoCloseable {
    @Override
    public void close() {
      stop.run();
    }
  }

  private final Servers servers;
  private final List<Baton> newClients = new ArrayList<>();
  private final OldClient oldClient;

  /** Carries the new clients' connections. */
  private final FaultProxy proxy;

  RollingDeploy(Baseline release, Servers servers) {
    this.servers = servers;
    proxy = FaultProxy.to(servers.processes().stream().map(LocalServer::port).toList());
    oldClient = new OldClient(release, servers.url());
    require(
        oldClient.execute(Command.RUN_JOB).equals("SUCCEEDED"),
        "The old client did not run the job");
    oldClient.execute(Command.START_CONTENDING);
    waitUntil(() -> oldClient.getNumber(Command.GET_LAST_VALID_NANOS) != 0);
  }

  String checkMigration() {
    Baton client = startNewClients();
    Lease lease = client.acquire(LOCK, WAIT);
    requireExclusion(lease, System.nanoTime());
    requireJobRecord(client);
    waitUntil(() -> !oldClient.execute(Command.GET_ERROR).isEmpty());
    String refusal = oldClient.execute(Command.CONNECT);
    for (String message : List.of(oldClient.execute(Command.GET_ERROR), refusal)) {
      require(
          CLEAR_REFUSAL.matcher(message).find(),
          "The refusal does not name the format: '" + message + "'");
    }
    return "An old client gets: " + refusal;
  }

  /** Flushes the store while the old lease is valid, and again while the new one is. */
  String checkFlushes() {
    Baton client = startNewClients();
    sleepFor(TWO_HEARTBEATS);
    flushWithOldClientFirst();
    Lease lease = client.acquire(LOCK, WAIT);
    long grantedAtNanos = System.nanoTime();
    sleepFor(TWO_HEARTBEATS);
    flushWithOldClientFirst();
    sleepFor(OBSERVATION_TIME);
    requireExclusion(lease, grantedAtNanos);
    return "";
  }

  /** For a store whose format has not changed. */
  String checkCoexistence() {
    Baton client = startNewClients();
    client.acquire("free", WAIT).close();
    require(client.tryAcquire(LOCK).isEmpty(), "A new client got the old client's lock");
    oldClient.execute(Command.STOP_CONTENDING);
    Lease lease = client.acquire(LOCK, WAIT);
    long grantedAtNanos = System.nanoTime();
    oldClient.execute(Command.START_CONTENDING);
    sleepFor(TWO_HEARTBEATS);
    requireExclusion(lease, grantedAtNanos);
    requireJobRecord(client);
    lease.close();
    waitUntil(() -> oldClient.getNumber(Command.GET_HIGHEST_TOKEN) > lease.token());
    return "";
  }

  @Override
  public void close() {
    newClients.forEach(Baton::close);
    oldClient.close();
    proxy.close();
  }

  /** The old client finds the store empty, and can create its own format again. */
  private void flushWithOldClientFirst() {
    proxy.partition();
    servers.flush().run();
    sleepFor(TWO_HEARTBEATS);
    proxy.heal();
  }

  /** Starts two, because only two admitted clients can end a grace period early. */
  private Baton startNewClients() {
    while (newClients.size() < 2) {
      newClients.add(
          Baton.builder().url(getProxiedUrl()).closeTimeout(Duration.ZERO).connectInBackground());
    }
    return newClients.getFirst();
  }

  private String getProxiedUrl() {
    List<? extends LocalServer> processes = servers.processes();
    if (processes.size() == 1) {
      return servers.url().replace(processes.getFirst().address(), "127.0.0.1:" + proxy.port());
    }
    return processes.stream()
        .map(server -> server.address() + "/127.0.0.1:" + proxy.portFor(server.port()))
        .collect(joining(",", servers.url() + "?via=", ""));
  }

  /** {@link System#nanoTime} is one clock for all processes of a host. */
  private void requireExclusion(Lease lease, long grantedAtNanos) {
    long overlapNanos = oldClient.getNumber(Command.GET_LAST_VALID_NANOS) - grantedAtNanos;
    require(
        overlapNanos < 0,
        "An old lease was valid " + overlapNanos / 1_000_000 + " ms after the new grant");
    require(lease.isValid(), "The new client lost its lease");
    long oldToken = oldClient.getNumber(Command.GET_HIGHEST_TOKEN);
    require(lease.token() > oldToken, "The token fell from " + oldToken + " to " + lease.token());
  }

  private void requireJobRecord(Baton client) {
    JobRun.Outcome outcome = client.runOnce(JOB, TICK, _ -> {});
    require(outcome == JobRun.Outcome.SKIPPED, "The old client's tick ended as " + outcome);
    JobRun run = client.lastRun(JOB).orElseThrow();
    require(run.pid() == oldClient.getPid(), "The job's record changed to " + run);
  }

  private static void require(boolean condition, String failure) {
    if (!condition) {
      throw new IllegalStateException(failure);
    }
  }
}
