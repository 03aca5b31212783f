/** Adapters around ZooKeeper's client. Nothing here depends on the layout of Baton's znodes. */
@NullMarked
package dev.baton.zookeeper.internal.client;

import org.jspecify.annotations.NullMarked;
