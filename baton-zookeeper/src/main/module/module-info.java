/** The store for ZooKeeper. ZooKeeperStoreProvider adds ZooKeeper's own jars at run time. */
module dev.baton.zookeeper {
  requires transitive dev.baton;
  requires transitive curator.framework;
  requires curator.client;

  // For ZooKeeper's client, which cannot declare them from the class path.
  requires java.management;
  requires java.naming;
  requires java.security.jgss;
  requires java.security.sasl;

  exports dev.baton.zookeeper;

  provides dev.baton.spi.StoreProvider with
      dev.baton.zookeeper.internal.ZooKeeperStoreProvider;
}
