/**
 * Local queueing, handoff between threads and loss notification. Not API.
 *
 * <p><b>Lock order:</b> a stripe's lock, then the store's locks. A thread holds at most one stripe
 * lock. Under it, the engine calls only those methods of the store that record an intent; the store
 * calls back only when it holds no lock. Wake-ups and flushes run after the stripe is unlocked.
 *
 * <p>The stripe's lock guards the mutable state of all its wait queues, store requests, waiters and
 * leases. It is acquired through a lambda, which static analysis cannot follow, so those classes
 * suppress the {@code GuardedBy} check and the stripe asserts the lock at run time.
 */
@NullMarked
package dev.baton.internal.engine.queue;

import org.jspecify.annotations.NullMarked;
