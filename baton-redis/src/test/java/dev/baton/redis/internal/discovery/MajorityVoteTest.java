package dev.baton.redis.internal.discovery;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.redis.internal.config.Endpoint;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MajorityVoteTest {
  private static final String SHARD = "baton:locks";

  @Test
  void confirmationTimeIsThatOfTheOldestRequiredResponse() {
    MajorityVote vote =
        new MajorityVote(
            List.of(
                createResponse("s1", "p", "s1 s2 s3", 30),
                createResponse("s2", "p", "s1 s2 s3", 20),
                createResponse("s3", "p", "s1 s2 s3", 10)),
            3);
    assertThat(vote.findPrimary(SHARD, null))
        .isEqualTo(new MajorityVote.Result(createPrimary("p"), 20));
  }

  @Test
  void oneSentinelUnderTwoAddressesHasOneVote() {
    MajorityVote vote =
        new MajorityVote(
            List.of(
                createResponse("s1", "p", "s1 s2 s3", 1), createResponse("s1", "p", "s1 s2 s3", 2)),
            1);
    assertThat(vote.findPrimary(SHARD, null)).isNull();
  }

  @Test
  void sentinelThatLostItsStateIsNoMajority() {
    assertThat(
            new MajorityVote(List.of(createResponse("s1", "p", "s1", 1)), 3)
                .findPrimary(SHARD, null))
        .isNull();
    List<MajorityVote.Response> onlyOneListed =
        List.of(createResponse("s1", "old", "s1", 2), createResponse("s2", "new", "s1 s2 s3", 1));
    assertThat(new MajorityVote(onlyOneListed, 1).findPrimary(SHARD, null)).isNull();
  }

  @Test
  void promotedClusterNodeIsNotConfirmedWhileTheOldPrimaryCanKeepAMajority() {
    List<MajorityVote.Response> oldSide =
        List.of(createResponse("a", "a", "a b c", 1), createResponse("b", "a", "a b c", 1));
    List<MajorityVote.Response> newSide =
        List.of(createResponse("a2", "a2", "a2 b c", 1), createResponse("c", "a2", "a2 b c", 1));
    assertThat(new MajorityVote(oldSide, 1).findPrimary(SHARD, createPrimary("a"))).isNotNull();
    assertThat(new MajorityVote(newSide, 1).findPrimary(SHARD, createPrimary("a"))).isNull();
    assertThat(new MajorityVote(newSide, 1).findPrimary(SHARD, null)).isNull();

    List<MajorityVote.Response> both =
        List.of(createResponse("b", "a2", "a2 b c", 2), createResponse("c", "a2", "a2 b c", 2));
    assertThat(new MajorityVote(both, 1).findPrimary(SHARD, createPrimary("a")).primary())
        .isEqualTo(createPrimary("a2"));
  }

  @Test
  void votersWithDifferentMembershipsFormNoMajority() {
    MajorityVote vote =
        new MajorityVote(
            List.of(createResponse("a", "b", "a b c", 1), createResponse("b", "b", "a2 b c", 1)),
            1);
    assertThat(vote.findPrimary(SHARD, createPrimary("b"))).isNull();
  }

  @Test
  void replicasHaveNoVote() {
    MajorityVote vote =
        new MajorityVote(
            List.of(
                createResponse("a", "a", "a b c", 1), createResponse("replica", "a", "a b c", 1)),
            1);
    assertThat(vote.findPrimary(SHARD, createPrimary("a"))).isNull();
  }

  private static MajorityVote.Response createResponse(
      String reporterId, String primaryId, String voters, long queriedAtNanos) {
    Map<String, Endpoint> votersById =
        Stream.of(voters.split(" ")).collect(toMap(id -> id, id -> new Endpoint(id, 1)));
    return new MajorityVote.Response(
        new TopologyView(reporterId, votersById, Map.of(SHARD, createPrimary(primaryId))),
        queriedAtNanos);
  }

  private static TopologyView.Primary createPrimary(String id) {
    return new TopologyView.Primary(id, new Endpoint(id, 1));
  }
}
