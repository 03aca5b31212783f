package dev.baton.testkit.chaos;

import dev.baton.testkit.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A client with its own proxies, in this JVM or in a child JVM. */
abstract class ChaosClient implements AutoCloseable {
  final List<ProxyLink> links = new ArrayList<>();
  final Path eventLog;
  final String url;
  final boolean supportsSemaphores;

  private ChaosClient(Topology topology, Path eventLog) {
    this.eventLog = eventLog;
    this.supportsSemaphores = topology.supportsSemaphores();
    this.url =
        topology.url(port -> {
          ProxyLink link = new ProxyLink(port);
          links.add(link);
          return link.proxy.port();
        });
  }

  /** Returns once the client has done {@link Workload#finish}. */
  abstract void finish();

  abstract void stop() throws IOException;

  @Override
  public final void close() {
    try {
      stop();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      links.forEach(link -> link.proxy.close());
    }
  }

  static final class InProcess extends ChaosClient {
    private final Workload workload;

    InProcess(Topology topology, Duration lease, Path eventLog, long seed) throws IOException {
      super(topology, eventLog);
      workload = new Workload(url, supportsSemaphores, lease, eventLog, seed);
    }

    @Override
    void finish() {
      workload.finish();
    }

    @Override
    void stop() throws IOException {
      workload.close();
    }
  }

  static final class Child extends ChaosClient {
    private static final List<String> JVM_OPTIONS =
        List.of("-Xmx128m", "-Dslf4j.internal.verbosity=ERROR");

    private final Duration lease;
    private ChildJvm jvm;

    Child(Topology topology, Duration lease, Path eventLog, long seed) {
      super(topology, eventLog);
      this.lease = lease;
      jvm = start(seed);
    }

    ChildJvm jvm() {
      return jvm;
    }

    void killAndReplace(long seed) {
      jvm.kill();
      jvm.close();
      jvm = start(seed);
    }

    private ChildJvm start(long seed) {
      ChildJvm started =
          ChildJvm.startLightweight(
              Workload.class,
              JVM_OPTIONS,
              url,
              Boolean.toString(supportsSemaphores),
              lease.toString(),
              eventLog.toString(),
              Long.toString(seed));
      expectLine(started, Workload.RUNNING);
      return started;
    }

    @Override
    void finish() {
      jvm.send("finish");
      expectLine(jvm, Workload.FINISHED);
    }

    private static void expectLine(ChildJvm jvm, String expected) {
      String line = jvm.nextLine(Workload.RECOVERY_TIME.multipliedBy(2));
      if (!line.equals(expected)) {
        throw new IllegalStateException(
            "Expected the line '" + expected + "' from a child JVM, but got '" + line + "'");
      }
    }

    @Override
    void stop() {
      jvm.close();
    }
  }
}
