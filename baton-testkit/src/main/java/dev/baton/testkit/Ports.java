package dev.baton.testkit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Loopback ports for servers that a test starts. They lie below the range that the system gives to
 * outgoing connections, so none is taken while its server restarts.
 */
public final class Ports {
  /** A Cluster node also listens this far above its port. */
  static final int BUS_OFFSET = 10_000;

  private static final int FIRST = 11_000;
  private static final int COUNT = BUS_OFFSET;
  private static final int START = (int) (ProcessHandle.current().pid() * 101 % COUNT);

  /** A JVM claims a port by locking that byte of a shared file, until it exits. */
  private static @Nullable FileChannel lockFile;

  private static int attemptCount;

  private Ports() {}

  /**
   * Returns a port that is not in use, and that no other caller in any running JVM has received.
   */
  public static synchronized int free() {
    try {
      if (lockFile == null) {
        String name = "baton-ports-" + System.getProperty("user.name");
        lockFile =
            FileChannel.open(Path.of(System.getProperty("java.io.tmpdir"), name), CREATE, WRITE);
      }
      while (attemptCount < COUNT) {
        int port = FIRST + (START + attemptCount++) % COUNT;
        if (lockFile.tryLock(port, 1, false) != null
            && isUnused(port)
            && isUnused(port + BUS_OFFSET)) {
          return port;
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    throw new IllegalStateException("All " + COUNT + " ports from " + FIRST + " are in use");
  }

  static ServerSocket listen(int port) throws IOException {
    return new ServerSocket(port, 1024, InetAddress.getLoopbackAddress());
  }

  private static boolean isUnused(int port) throws IOException {
    try {
      listen(port).close();
      return true;
    } catch (BindException _) {
      return false;
    }
  }
}
