package dev.baton.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** One node of the shop in this JVM. All subclasses share it, and JUnit stops it after the last. */
abstract class AbstractShopTest {
  @RegisterExtension
  static final BeforeAllCallback SHARED_NODE =
      context ->
          context
              .getRoot()
              .getStore(Namespace.GLOBAL)
              .computeIfAbsent(AbstractShopTest.class, _ -> startNode());

  /** {@code shop.files} is three levels below it, so that a path traversal is visible here. */
  static Path testRoot;

  static RedisServer redis;
  static String redisUrl;
  static ConfigurableApplicationContext shop;
  static int port;

  static void assertRejected(HttpResponse<String> response, int status, String cause) {
    assertThat(response.statusCode() + " " + response.body())
        .startsWith(status + " ")
        .contains(cause);
  }

  private static AutoCloseable startNode() {
    try {
      testRoot = Files.createTempDirectory("baton-shop-test-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    redis = RedisServer.start();
    redisUrl = redis.url() + "?grace=0";
    shop =
        SpringApplication.run(
            ShopApplication.class,
            "--server.port=0",
            "--spring.data.redis.url=" + redis.url(),
            "--spring.datasource.url=jdbc:h2:mem:shop",
            "--baton.grace=0",
            "--shop.upload-wait=1s",
            "--shop.files=" + testRoot.resolve("a/b/files"));
    port = shop.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    return () -> {
      shop.close();
      redis.close();
      SharedDirectory.delete(testRoot);
    };
  }
}
