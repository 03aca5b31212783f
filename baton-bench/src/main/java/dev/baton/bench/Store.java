package dev.baton.bench;

/** The stores that locks can be measured on. */
enum Store {
  REDIS,
  CLUSTER,
  QUORUM,
  POSTGRESQL,
  MARIADB,
  ZOOKEEPER;

  Suite suite() {
    return switch (this) {
      case REDIS -> RedisSuites.locks();
      case CLUSTER -> RedisSuites.cluster();
      case QUORUM -> RedisSuites.quorum();
      case POSTGRESQL, MARIADB -> Suite.onDisk(this::deploy, Library.SPRING_JDBC, 5);
      case ZOOKEEPER -> Suite.onDisk(this::deploy, Library.CURATOR, 3);
    };
  }

  /** Starts its servers. */
  Deployment deploy() {
    return switch (this) {
      case REDIS -> new StandaloneRedisDeployment();
      case CLUSTER -> new RedisClusterDeployment();
      case QUORUM -> new RedisQuorumDeployment();
      case POSTGRESQL -> new PostgresDeployment();
      case MARIADB -> new MariaDbDeployment();
      case ZOOKEEPER -> new ZooKeeperDeployment();
    };
  }

  /** Returns the maximum number of locks that the benchmark holds in one client. */
  int getMaxHeldLocks() {
    return this == ZOOKEEPER ? 10_000 : 100_000;
  }

  @Override
  public String toString() {
    return EnumNames.of(this);
  }
}
