package dev.baton.redis.internal.transport;

import dev.baton.redis.internal.script.ShardMessage;

/** A shard, as a {@link GrantSubscriber} sees it. */
public interface GrantSink {
  /** Returns the key of the shard's hash, which is the prefix of its channels. */
  String getKey();

  boolean isRoutedTo(Pipeline pipeline);

  /** Takes no lock. */
  boolean hasWaiters();

  void handleMessage(ShardMessage message);

  /** The subscription has started or ended, so a message may have been missed. */
  void handleSubscriptionChange();
}
