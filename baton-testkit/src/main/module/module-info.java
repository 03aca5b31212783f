/** The conformance suite and the fault tools. It is open because JUnit runs its tests. */
open module dev.baton.testkit {
  requires transitive dev.baton;
  requires transitive org.junit.jupiter.api;
  requires java.logging;
  requires java.management;
  requires java.sql;
  requires org.assertj.core;
  requires org.awaitility;
  requires org.junit.jupiter.params;
  requires redis.clients.jedis;

  exports dev.baton.testkit;
  exports dev.baton.testkit.chaos;
  exports dev.baton.testkit.conformance;

  uses dev.baton.spi.StoreProvider;
}
