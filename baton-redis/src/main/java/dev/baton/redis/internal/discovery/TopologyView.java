package dev.baton.redis.internal.discovery;

import dev.baton.redis.internal.config.Endpoint;
import java.util.Collections;
import java.util.Map;

/**
 * The topology as one Sentinel or Cluster node reports it.
 *
 * @param reporterId the id of that Sentinel or node
 * @param voters all Sentinels, or all primaries with slots, that it knows of, by id
 * @param primaries the primary of each shard, by the shard's key
 */
public record TopologyView(
    String reporterId, Map<String, Endpoint> voters, Map<String, Primary> primaries) {

  /**
   * A shard's primary.
   *
   * @param isOnlyVoter whether no other node can report that it has been replaced
   */
  public record Primary(String id, Endpoint address, boolean isOnlyVoter) {
    public Primary(String id, Endpoint address) {
      this(id, address, /* isOnlyVoter= */ false);
    }
  }

  /** Returns whether the two views cannot be of the same Sentinel group or Cluster. */
  boolean isFromOtherGroupThan(TopologyView other) {
    return !primaries.isEmpty()
        && !other.primaries.isEmpty()
        && Collections.disjoint(voters.keySet(), other.voters.keySet())
        && !primaries.equals(other.primaries);
  }
}
