package dev.baton.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;

/** One process of a {@link ZooKeeperEnsemble}. Its data survives a restart. */
public final class ZooKeeperServer extends LocalServer {
  private static final String MAIN = "org.apache.zookeeper.server.quorum.QuorumPeerMain";
  private static final int STATUS_TIMEOUT_MILLIS = 2000;

  private final List<String> command;

  ZooKeeperServer(int id, String sharedConfig, List<String> jvmOptions) {
    super("zookeeper");
    write("myid", String.valueOf(id));
    String serverConfig =
        "dataDir=%s\nclientPortAddress=%s\nclientPort=%d\n".formatted(dir(), HOST, port());
    command =
        ChildJvm.createCommand(
            MAIN, jvmOptions, write("zoo.cfg", sharedConfig + serverConfig).toString());
  }

  /** Returns at once, since it may need its peers. See {@link ZooKeeperEnsemble#awaitHealthy}. */
  @Override
  public void restart() {
    launch(new ProcessBuilder(command), () -> true);
  }

  /** Returns the response to a four-letter command such as {@code mntr}, or "" if there is none. */
  public String sendCommand(String fourLetterCommand) {
    try (Socket socket = new Socket()) {
      socket.connect(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), port()), STATUS_TIMEOUT_MILLIS);
      socket.setSoTimeout(STATUS_TIMEOUT_MILLIS);
      socket.getOutputStream().write(fourLetterCommand.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException _) {
      return "";
    }
  }

  /** One of leader, follower and standalone, or "" while it serves no clients. */
  String getMode() {
    if (!isRunning()) {
      return "";
    }
    requireAlive();
    String label = "Mode: ";
    return sendCommand("srvr")
        .lines()
        .filter(line -> line.startsWith(label))
        .map(line -> line.substring(label.length()))
        .findAny()
        .orElse("");
  }
}
