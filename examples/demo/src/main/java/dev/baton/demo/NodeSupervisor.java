package dev.baton.demo;

import java.io.IOException;
import java.time.Duration;

/** Restarts a node whenever its process exits, until the demo stops. */
record NodeSupervisor(ShopNode node, ResourceRegistry resources, EventLog eventLog)
    implements Runnable {
  private static final Duration RETRY_DELAY = Duration.ofSeconds(2);

  @Override
  public void run() {
    try {
      while (true) {
        int exitCode = node.awaitExit();
        if (resources.isClosed()) {
          return;
        }
        eventLog.append(
            "Node %d exited with code %d. Restarting it.".formatted(node.getNumber(), exitCode));
        restart();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void restart() throws InterruptedException {
    try {
      resources.start(node::relaunch);
      node.awaitReady();
      eventLog.append("Node " + node.getNumber() + " is back, as a new process.");
    } catch (IOException | RuntimeException e) {
      eventLog.append("The restart failed: " + e.getMessage());
      node.kill();
      Thread.sleep(RETRY_DELAY);
    }
  }
}
