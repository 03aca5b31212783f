package dev.baton.springtests;

import java.util.Arrays;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Boot's Redis and SSL auto-configurations without the others, for applications that start fast.
 */
@Import(RedisAutoConfigurations.Selector.class)
final class RedisAutoConfigurations {
  static TestApplication newApp(Class<?>... beans) {
    Class<?>[] sources = Arrays.copyOf(beans, beans.length + 1);
    sources[beans.length] = RedisAutoConfigurations.class;
    return new TestApplication(sources).starterAlone().set("baton.grace", 0);
  }

  static class Selector implements DeferredImportSelector {
    @Override
    public String[] selectImports(AnnotationMetadata metadata) {
      return new String[] {
        "org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration",
        TestApplication.getBootClassName(
                "autoconfigure.data.redis.Redis", "data.redis.autoconfigure.DataRedis")
            + "AutoConfiguration"
      };
    }
  }
}
