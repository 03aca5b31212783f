package dev.baton.redis.internal.quorum;

/** An operation on a quorum that stops waiting for a node on a timeout, or if the node fails. */
interface PeriodicCheck {
  void checkTimeouts();
}
