package dev.baton.redis;

import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.Network;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** The chaos run on one Redis. */
class RedisChaos extends ChaosServers {
  final MovableRedis redis = new MovableRedis();

  RedisChaos() {
    this(Duration.ofSeconds(1));
  }

  RedisChaos(Duration lease) {
    super(lease);
  }

  @Override
  public String url(IntUnaryOperator proxiedPort) {
    return "redis://" + formatAddress(proxiedPort.applyAsInt(redis.addressPort));
  }

  @Override
  public List<Fault> createFaults(Network network) {
    List<Fault> faults = createServerFaults("Redis", network, _ -> redis.getServer());
    faults.add(
        new Fault(
                "address moved, old primary writable",
                faultRandom -> redis.moveAddress(network, faultRandom))
            .withDataLoss());
    return faults;
  }

  @Override
  public void awaitHealthy() {
    redis.getServer().call("PING");
  }

  @Override
  public void close() {
    redis.close();
  }
}
