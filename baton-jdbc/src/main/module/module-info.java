/** The store for PostgreSQL, MariaDB and MySQL. The application adds the driver. */
module dev.baton.jdbc {
  requires transitive dev.baton;
  requires transitive java.sql;
  requires org.slf4j;
  requires static org.postgresql.jdbc;

  exports dev.baton.jdbc;
  exports dev.baton.jdbc.dns;

  // The schema files, for migration tools.
  opens dev.baton.jdbc;

  provides dev.baton.spi.StoreProvider with
      dev.baton.jdbc.internal.SqlStoreProvider;
}
