package dev.baton.bench.clients;

/** Acquires a lock, permit or role from a library, runs the work and releases it. */
@FunctionalInterface
public interface LockAdapter {
  void run(Runnable work) throws Exception;
}
