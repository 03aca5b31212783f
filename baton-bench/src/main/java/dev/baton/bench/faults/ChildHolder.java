package dev.baton.bench.faults;

import dev.baton.bench.clients.TryLockClient;
import dev.baton.testkit.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A library in a JVM of its own, which {@link #close} kills with {@code SIGKILL}. */
public final class ChildHolder implements TryLockClient {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final String RELEASE = "release";

  private final ChildJvm jvm;
  private volatile boolean killed;

  ChildHolder(LibraryUnderTest library, String url) {
    jvm = ChildJvm.startLightweight(ChildHolder.class, List.of(), library.name(), url);
    jvm.nextLine(TIMEOUT);
  }

  /** Reads a lock name or {@link #RELEASE} per line, and prints whether it then holds a lock. */
  public static void main(String[] args) throws IOException {
    var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (TryLockClient locks = LibraryUnderTest.valueOf(args[0]).connect(args[1])) {
      System.out.println("connected");
      Optional<Grant> grant = Optional.empty();
      for (String command = commands.readLine(); command != null; command = commands.readLine()) {
        if (command.equals(RELEASE)) {
          grant.orElseThrow().release().run();
          grant = Optional.empty();
        } else {
          grant = locks.tryLock(command);
        }
        System.out.println(grant.isPresent());
      }
    }
  }

  @Override
  public Optional<Grant> tryLock(String name) {
    return execute(name)
        ? Optional.of(new Grant(() -> killed, () -> execute(RELEASE)))
        : Optional.empty();
  }

  private boolean execute(String command) {
    jvm.send(command);
    return Boolean.parseBoolean(jvm.nextLine(TIMEOUT));
  }

  @Override
  public void close() {
    jvm.kill();
    killed = true;
  }
}
