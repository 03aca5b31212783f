package dev.baton.bench.upgrade;

import dev.baton.Baton;
import dev.baton.BatonException;
import dev.baton.Lease;
import dev.baton.Tick;
import dev.baton.bench.Baseline;
import dev.baton.testkit.ChildJvm;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

/** A client in a child JVM with the released jars. It may use only the API of that release. */
final class OldClient implements AutoCloseable {
  static final String LOCK = "stock";
  static final String JOB = "report";
  static final Tick TICK = Tick.at(Instant.EPOCH, Instant.EPOCH.plus(Duration.ofDays(1)));

  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  /** Each is one line of input, and has one line of output. */
  enum Command {
    /** Runs the job, and prints the outcome. */
    RUN_JOB,
    /** Holds the lock whenever it can get it, from now on. */
    START_CONTENDING,
    STOP_CONTENDING,
    /** Prints the latest {@link System#nanoTime} at which a lease was valid, or 0. */
    GET_LAST_VALID_NANOS,
    GET_HIGHEST_TOKEN,
    /** Prints the failure of the latest attempt, or an empty line. */
    GET_ERROR,
    /** Connects a second client, and prints its failure or an empty line. */
    CONNECT
  }

  private final ChildJvm jvm;

  OldClient(Baseline release, String url) {
    jvm = ChildJvm.startLightweight(Contender.class, release.createJvmOptions(), url);
    jvm.nextLine(TIMEOUT);
  }

  String execute(Command command) {
    jvm.send(command.name());
    return jvm.nextLine(TIMEOUT);
  }

  long getNumber(Command command) {
    return Long.parseLong(execute(command));
  }

  long getPid() {
    return jvm.pid();
  }

  @Override
  public void close() {
    jvm.close();
  }

  /** The child JVM's half. */
  static final class Contender {
    private static final long POLL_NANOS = Duration.ofMillis(5).toNanos();

    private final String url;
    private final Baton baton;
    private volatile boolean contending;
    private volatile long lastValidNanos;
    private volatile long highestToken;
    private volatile String error = "";

    private Contender(String url) {
      this.url = url;
      // On a busy machine, the first call of a new JVM can exceed the store timeout.
      this.baton = Baton.builder().url(url).connectInBackground();
      while (!getFailure(() -> baton.acquire("ready", Duration.ofSeconds(1)).close()).isEmpty()) {
        LockSupport.parkNanos(10 * POLL_NANOS);
      }
    }

    public static void main(String[] args) {
      Contender contender = new Contender(args[0]);
      Thread.ofPlatform().daemon().start(contender::contend);
      IO.println("connected");
      for (String line = IO.readln(); line != null; line = IO.readln()) {
        IO.println(contender.execute(Command.valueOf(line)).toString().replaceAll("\\R", " "));
      }
    }

    private Object execute(Command command) {
      return switch (command) {
        case RUN_JOB -> baton.runOnce(JOB, TICK, _ -> {});
        case START_CONTENDING, STOP_CONTENDING -> {
          contending = command == Command.START_CONTENDING;
          yield "";
        }
        case GET_LAST_VALID_NANOS -> lastValidNanos;
        case GET_HIGHEST_TOKEN -> highestToken;
        case GET_ERROR -> error;
        case CONNECT -> getFailure(() -> Baton.connect(url).close());
      };
    }

    private void contend() {
      while (true) {
        if (contending) {
          error = getFailure(() -> baton.tryAcquire(LOCK).ifPresent(this::hold));
        }
        LockSupport.parkNanos(10 * POLL_NANOS);
      }
    }

    private void hold(Lease lease) {
      highestToken = Math.max(highestToken, lease.token());
      for (long nowNanos = System.nanoTime();
          contending && lease.isValid();
          nowNanos = System.nanoTime()) {
        lastValidNanos = nowNanos;
        LockSupport.parkNanos(POLL_NANOS);
      }
      lease.release();
    }

    private static String getFailure(Runnable call) {
      try {
        call.run();
        return "";
      } catch (BatonException | IllegalStateException e) {
        return e.toString();
      }
    }
  }
}
