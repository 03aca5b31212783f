package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.sleepFor;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.Await;
import dev.baton.testkit.ChildJvm;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A client with the short lease in a child JVM. It responds to each command with one line. */
final class ChildJvmClient implements AutoCloseable {
  enum Command {
    /** Acquires the lock, or awaits the queued request, and responds with the token. */
    ACQUIRE,
    QUEUE,
    IS_VALID,
    COUNT_LOSSES,
    RELEASE,
    /** Responds with whether the store is reachable. */
    PROBE,
    /** Acquires a read lock, leads {@link #ROLE}, and starts a job that does not end. */
    READ_LEAD_AND_RUN,
    TAKE_TWO_OF_THREE_PERMITS,
    /** Runs a short job, and responds with its tick. */
    RUN_SHORT_JOB
  }

  static final String ROLE = "role";
  static final String POOL = "pool";

  final ChildJvm jvm;

  ChildJvmClient(String url, String... jvmOptions) {
    jvm = ChildJvm.startLightweight(Main.class, List.of(jvmOptions), url);
  }

  void send(Command command) {
    jvm.send(command.name());
  }

  String readResponse() {
    return jvm.nextLine(TEST_TIMEOUT);
  }

  String execute(Command command) {
    send(command);
    return readResponse();
  }

  long acquire() {
    return Long.parseLong(execute(Command.ACQUIRE));
  }

  @Override
  public void close() {
    jvm.close();
  }

  /** The main class of the child JVM. */
  static final class Main {
    private final Baton baton;
    private final AtomicInteger lossCount = new AtomicInteger();
    private @Nullable CompletableFuture<Lease> waiter;
    private @Nullable Lease lease;

    private Main(Baton baton) {
      this.baton = baton;
    }

    public static void main(String[] args) {
      try (Baton baton = connect(args[0])) {
        warmUp(baton);
        Main main = new Main(baton);
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
            .lines()
            .forEach(line -> System.out.println(main.run(Command.valueOf(line))));
      }
    }

    /** Retries, because loading the driver can exceed the store timeout on a loaded machine. */
    private static Baton connect(String url) {
      long deadlineNanos = System.nanoTime() + TEST_TIMEOUT.toNanos();
      while (true) {
        try {
          return Baton.builder().url(url).lease(SHORT_LEASE).connect();
        } catch (StoreUnavailableException e) {
          if (System.nanoTime() - deadlineNanos > 0) {
            throw e;
          }
          sleepFor(SHORT_WAIT);
        }
      }
    }

    /** Loads the classes of a call, which can exceed the short lease's reply timeout. */
    private static void warmUp(Baton baton) {
      String name = "warm-up:" + ProcessHandle.current().pid();
      Await.waitUntil(() -> {
        try (Lease _ = baton.acquire(name, TEST_TIMEOUT)) {
          return baton.tryAcquire(name).isEmpty();
        } catch (StoreUnavailableException _) {
          return false;
        }
      });
    }

    private Object run(Command command) {
      return switch (command) {
        case ACQUIRE -> {
          lease = waiter == null ? baton.acquire(Contract.NAME, TEST_TIMEOUT) : waiter.join();
          lease.onLost(lossCount::incrementAndGet);
          yield lease.token();
        }
        case QUEUE -> {
          waiter = Await.enqueueWaiter(baton, Contract.NAME);
          yield "queued";
        }
        case IS_VALID -> requireNonNull(lease).isValid();
        case COUNT_LOSSES -> lossCount.get();
        case RELEASE -> requireNonNull(lease).release();
        case PROBE -> probeStore();
        case READ_LEAD_AND_RUN -> readLeadAndRun();
        case TAKE_TWO_OF_THREE_PERMITS ->
            baton.on(POOL).permits(2, 3).acquire(TEST_TIMEOUT).token();
        case RUN_SHORT_JOB -> runJob(held -> sleepFor(SHORT_WAIT));
      };
    }

    private boolean readLeadAndRun() {
      baton.on(Contract.NAME).read().acquire(TEST_TIMEOUT);
      CompletableFuture<Lease> leading = new CompletableFuture<>();
      baton.elect(ROLE, leading::complete, () -> {});
      CompletableFuture<Lease> running = new CompletableFuture<>();
      TestThread<Boolean> job =
          TestThread.startRunning(() ->
              runJob(held -> {
                running.complete(held);
                Await.awaitInterrupt();
              }));
      return leading.join().isValid() && running.join().isValid() && !job.isDone();
    }

    private Instant runJob(Baton.Job<RuntimeException> job) {
      Instant tick = Instant.now().truncatedTo(ChronoUnit.SECONDS);
      baton.runOnce(Contract.JOB, Contract.createHourlyTick(tick), job);
      return tick;
    }

    private boolean probeStore() {
      try {
        baton.tryAcquire("probe").ifPresent(Lease::release);
        return true;
      } catch (StoreUnavailableException e) {
        return false;
      }
    }
  }
}
