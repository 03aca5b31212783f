package dev.baton.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ControlHandlerTest {
  @ParameterizedTest
  @CsvSource({
    "POST, 127.0.0.1:8080, , 202",
    "POST, LocalHost:8080, http://localhost:8080, 202",
    "POST, [::1]:8080, http://[::1]:8080, 202",
    "GET, 127.0.0.1:8080, , 405",
    "POST, shop.example:8080, http://shop.example:8080, 403",
    "POST, localhost.example, , 403",
    "POST, 127.0.0.1:8080, http://shop.example, 403",
    "POST, 127.0.0.1:8080, http://127.0.0.1:9090, 403",
    "POST, 127.0.0.1:8080, null, 403"
  })
  void acceptsOnlyLoopbackPostsWithSameOrNoOrigin(
      String method, String host, String origin, int status) throws IOException {
    AtomicBoolean ran = new AtomicBoolean();
    try (ReverseProxy proxy = new ReverseProxy(0);
        CloseableHttpClient http = HttpClients.createMinimal()) {
      proxy.addRoute(
          "/control",
          new OriginFilter(
              "POST",
              exchange -> {
                ran.set(true);
                HttpResponses.sendText(exchange, 202, "Done.");
              }));
      // Only the headers vary: every request goes to this proxy.
      ClassicHttpRequest request =
          new BasicClassicHttpRequest(method, proxy.getUrl().resolve("/control"));
      request.setHeader("Host", host);
      if (origin != null) {
        request.setHeader("Origin", origin);
      }
      assertThat(http.execute(request, HttpResponse::getCode)).isEqualTo(status);
    }
    assertThat(ran.get()).isEqualTo(status == 202);
  }

  @Test
  void parseConfigIgnoresCaseAndSpaces() {
    assertThat(ControlHandler.parseConfig(URI.create("/?lock=%20JVM&items=7%20&work=0")))
        .isEqualTo(new Sale.Config("jvm", 7, 14, 12, 0));
  }

  @ParameterizedTest
  @CsvSource({
    "items=1&work=0, lock must",
    "lock=none&items=0&work=0, items must",
    "lock=none&items=99999999999&work=0, items must",
    "lock=none&items=1&work=1001, work must",
    "lock=none&items=1&work, work must"
  })
  void parseConfigNamesTheInvalidParameter(String query, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ControlHandler.parseConfig(URI.create("/?" + query)))
        .withMessageStartingWith(cause);
  }
}
