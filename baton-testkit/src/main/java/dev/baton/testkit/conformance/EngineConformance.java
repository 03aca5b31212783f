package dev.baton.testkit.conformance;

/**
 * The tests of behaviour that the engine implements in the same way on every store. Baton runs them
 * on the in-memory store and on one Redis server. Another store does not need them, but its
 * subclass of {@link StoreConformance} can add them by implementing this interface.
 */
public interface EngineConformance
    extends LocalCallContract,
        LocalLeaseContract,
        LocalRecipeContract,
        LockViewContract,
        WithLockContract {}
