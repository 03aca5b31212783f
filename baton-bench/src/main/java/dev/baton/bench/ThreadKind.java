package dev.baton.bench;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The kind of thread that runs a workload. */
enum ThreadKind {
  PLATFORM,
  VIRTUAL;

  /** Returns an executor that starts a thread for each task. */
  ExecutorService newExecutor() {
    return switch (this) {
      case PLATFORM -> Executors.newCachedThreadPool();
      case VIRTUAL -> Executors.newVirtualThreadPerTaskExecutor();
    };
  }
}
