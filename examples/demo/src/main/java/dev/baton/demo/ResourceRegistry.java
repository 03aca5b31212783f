package dev.baton.demo;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/** The resources that the demo has started. They can be closed, in reverse order, at any time. */
final class ResourceRegistry {
  private final Deque<AutoCloseable> started = new ArrayDeque<>();
  private boolean closed;

  /** Starts and records in one step, so that a Ctrl-C cannot fall between the two. */
  synchronized <T extends AutoCloseable> T start(Starter<T> starter) throws IOException {
    if (closed) {
      throw new DemoException("The demo is stopping.");
    }
    T resource = starter.start();
    started.push(resource);
    return resource;
  }

  synchronized boolean isClosed() {
    return closed;
  }

  synchronized void closeAll() {
    closed = true;
    while (!started.isEmpty()) {
      try {
        started.pop().close();
      } catch (Exception e) {
        System.err.println("Could not clean up: " + e);
      }
    }
  }

  @FunctionalInterface
  interface Starter<T> {
    T start() throws IOException;
  }
}
