package dev.baton.spring.internal.config;

import dev.baton.jdbc.SqlStore;
import dev.baton.spi.Store;
import dev.baton.zookeeper.ZooKeeperStore;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.curator.framework.CuratorFramework;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Creates a store on the application's own DataSource or CuratorFramework. */
final class BeanStoreFactory {
  private static final ClassLoader LOADER = BeanStoreFactory.class.getClassLoader();
  private static final boolean HAS_CURATOR =
      ClassUtils.isPresent("org.apache.curator.framework.CuratorFramework", LOADER);
  private static final boolean CAN_DERIVE =
      ClassUtils.isPresent("org.springframework.boot.jdbc.DataSourceBuilder", LOADER)
          && ClassUtils.isPresent("org.springframework.jdbc.datasource.AbstractDataSource", LOADER);

  private BeanStoreFactory() {}

  static Store createStore(String name, @Nullable Duration grace, ListableBeanFactory beans) {
    Object bean = beans.containsBean(name) ? beans.getBean(name) : null;
    if (bean instanceof DataSource source) {
      requireModule("jdbc", "SqlStore");
      DataSource unpooled = CAN_DERIVE ? UnpooledDataSource.createFor(source) : source;
      return grace == null ? SqlStore.of(unpooled) : SqlStore.of(unpooled, grace);
    }
    if (HAS_CURATOR && bean instanceof CuratorFramework curator) {
      requireModule("zookeeper", "ZooKeeperStore");
      return ZooKeeperStore.of(curator);
    }
    // The name is omitted, since a mistyped URL may hold a password.
    throw new IllegalArgumentException(
        "baton.url must name a DataSource or CuratorFramework bean after bean:. This application"
            + " has "
            + describeCandidates(beans));
  }

  private static String describeCandidates(ListableBeanFactory beans) {
    List<String> urls =
        (HAS_CURATOR
                ? Stream.<Class<?>>of(DataSource.class, CuratorFramework.class)
                : Stream.<Class<?>>of(DataSource.class))
            .flatMap(
                type -> Stream.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type)))
            .map(name -> "bean:" + name)
            .toList();
    return urls.isEmpty() ? "none." : String.join(", ", urls) + ".";
  }

  private static void requireModule(String module, String entryPoint) {
    if (!ClassUtils.isPresent("dev.baton." + module + "." + entryPoint, LOADER)) {
      throw new IllegalArgumentException(
          "The bean in baton.url needs the dependency dev.baton:baton-" + module + ".");
    }
  }
}
