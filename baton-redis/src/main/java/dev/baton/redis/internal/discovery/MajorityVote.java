package dev.baton.redis.internal.discovery;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the primary that a majority of the latest responses report. It has no clock, lock or I/O.
 *
 * <p>A majority that reports the old primary shares a member with every majority that reports the
 * new one. So that member was queried before any client could call the new primary, and a lease
 * that counts from that query ends before the new primary's grace period does.
 */
final class MajorityVote {

  /** {@code queriedAtNanos} is no later than when the query was sent. */
  record Response(TopologyView view, long queriedAtNanos) {}

  record Result(TopologyView.Primary primary, long confirmedAtNanos) {}

  private static final Comparator<Response> NEWEST_FIRST =
      (a, b) -> Long.signum(b.queriedAtNanos() - a.queriedAtNanos());

  private final Map<String, Response> responsesByReporter = new HashMap<>();
  private final Map<List<Object>, TopologyView> distinctViews = new HashMap<>();
  private final int voterCount;

  MajorityVote(Collection<Response> responses, int minVoterCount) {
    // One reporter can have two addresses.
    for (Response response : responses) {
      responsesByReporter.merge(
          response.view().reporterId(),
          response,
          (a, b) -> a.queriedAtNanos() - b.queriedAtNanos() > 0 ? a : b);
    }
    for (Response response : responsesByReporter.values()) {
      TopologyView view = response.view();
      distinctViews.put(List.of(view.voters().keySet(), view.primaries()), view);
    }
    // A reporter that lists fewer voters than another may have lost its state.
    this.voterCount =
        responses.stream()
            .map(response -> response.view().voters().size())
            .reduce(minVoterCount, Math::max);
  }

  /** Returns the most recently confirmed primary of a shard, or null without a majority. */
  @Nullable Result findPrimary(String shardKey, TopologyView.@Nullable Primary currentPrimary) {
    Result best = null;
    for (TopologyView view : distinctViews.values()) {
      Result result = countVotes(shardKey, view, currentPrimary);
      if (result != null
          && (best == null || result.confirmedAtNanos() - best.confirmedAtNanos() > 0)) {
        best = result;
      }
    }
    return best;
  }

  private @Nullable Result countVotes(
      String shardKey, TopologyView view, TopologyView.@Nullable Primary currentPrimary) {
    TopologyView.Primary candidate = view.primaries().get(shardKey);
    if (candidate == null) {
      return null;
    }

    int requiredVotes = voterCount / 2 + 1;
    boolean candidateIsVoter = view.voters().containsKey(candidate.id());
    // A promoted Cluster node replaces the old primary as a voter, so the old majority cannot share
    // its vote. It is confirmed only once the other voters report it.
    boolean ownVoteCounts =
        voterCount == 1
            || !candidateIsVoter
            || (currentPrimary != null && currentPrimary.id().equals(candidate.id()));
    List<Response> votes =
        responsesByReporter.values().stream()
            .filter(vote -> view.voters().containsKey(vote.view().reporterId()))
            // Each failover changes a Cluster's voters, and a replaced one must not count.
            .filter(vote ->
                !candidateIsVoter || vote.view().voters().keySet().equals(view.voters().keySet()))
            .filter(vote -> ownVoteCounts || !vote.view().reporterId().equals(candidate.id()))
            .filter(vote -> reportsPrimary(vote.view(), shardKey, candidate))
            .sorted(NEWEST_FIRST)
            .toList();
    if (!ownVoteCounts) {
      requiredVotes = Math.min(requiredVotes, voterCount - 1);
    }
    return votes.size() < requiredVotes
        ? null
        : new Result(candidate, votes.get(requiredVotes - 1).queriedAtNanos());
  }

  private static boolean reportsPrimary(
      TopologyView view, String shardKey, TopologyView.Primary primary) {
    TopologyView.Primary candidate = view.primaries().get(shardKey);
    return candidate != null && candidate.id().equals(primary.id());
  }
}
