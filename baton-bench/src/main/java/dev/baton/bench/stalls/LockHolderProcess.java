package dev.baton.bench.stalls;

import dev.baton.Baton;
import dev.baton.bench.clients.HeldLocks;
import java.io.IOException;

/** The main class of a JVM that acquires many locks, prints a line, and holds them until killed. */
public final class LockHolderProcess {
  private LockHolderProcess() {}

  /** The arguments are the URL, the name prefix and the lock count. */
  public static void main(String[] args) throws IOException {
    try (Baton baton = Baton.connect(args[0])) {
      HeldLocks held = HeldLocks.acquireAll(baton, args[1], Integer.parseInt(args[2]));
      System.out.println("holding");
      System.in.readAllBytes();
      held.release();
    }
  }
}
