package dev.baton.spring.internal.persistence;

import org.springframework.util.ClassUtils;

/** Which of the libraries that the starter works with are on the class path. */
public final class OptionalLibraries {
  public static final boolean SPRING_TX =
      isPresent("org.springframework.transaction.PlatformTransactionManager");
  public static final boolean SPRING_WEB = isPresent("org.springframework.http.HttpEntity");
  public static final boolean SERVLET = isPresent("jakarta.servlet.http.HttpServletRequest");
  public static final boolean REACTOR = isPresent("reactor.core.publisher.Mono");
  public static final boolean R2DBC =
      isPresent("org.springframework.r2dbc.connection.ConnectionHolder");

  static final boolean SPRING_JDBC =
      isPresent("org.springframework.jdbc.datasource.ConnectionHolder");
  static final boolean JPA =
      isPresent("jakarta.persistence.EntityManager")
          && isPresent("org.springframework.orm.jpa.EntityManagerHolder");
  static final boolean HIBERNATE = isPresent("org.hibernate.engine.spi.SessionImplementor");
  static final boolean MYBATIS = isPresent("org.mybatis.spring.SqlSessionHolder");
  static final boolean POSTGRESQL_DRIVER = isPresent("org.postgresql.core.BaseConnection");
  static final boolean MARIADB_DRIVER = isPresent("org.mariadb.jdbc.Connection");
  static final boolean MYSQL_DRIVER = isPresent("com.mysql.cj.jdbc.JdbcConnection");

  private OptionalLibraries() {}

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, OptionalLibraries.class.getClassLoader());
  }
}
