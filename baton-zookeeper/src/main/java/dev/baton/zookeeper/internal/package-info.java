/**
 * The ZooKeeper store: each request is an ephemeral sequential znode under the znode of its lock.
 *
 * <p>Lock order: {@code ZkBackend.callLock}, then the monitor of an {@code EphemeralPathQuota}.
 * ZooKeeper's event thread takes neither.
 */
@NullMarked
package dev.baton.zookeeper.internal;

import org.jspecify.annotations.NullMarked;
