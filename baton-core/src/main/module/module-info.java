/** Baton's API, its engine, the in-memory store and the SPI for other stores. */
module dev.baton {
  // On Windows, the relocated copy of dnsjava finds the name servers through JNDI.
  requires static java.naming;
  requires static org.jspecify;
  requires org.slf4j;

  exports dev.baton;
  exports dev.baton.spi;
  exports dev.baton.spi.rounds;
  exports dev.baton.spi.session;

  // Not API. It is unqualified because Baton's other jars may be on the class path.
  exports dev.baton.internal.support;

  uses dev.baton.spi.StoreProvider;

  provides dev.baton.spi.StoreProvider with
      dev.baton.internal.memory.MemoryStoreProvider;
}
