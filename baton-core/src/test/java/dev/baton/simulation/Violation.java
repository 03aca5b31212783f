package dev.baton.simulation;

/** A broken promise. */
final class Violation extends AssertionError {
  private static final long serialVersionUID = 1;

  final Promise promise;

  Violation(Promise promise, String detail) {
    super(promise + ": " + detail);
    this.promise = promise;
  }
}
