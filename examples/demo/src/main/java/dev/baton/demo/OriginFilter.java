package dev.baton.demo;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.util.regex.Pattern;

/**
 * Rejects cross-site requests to the controls. Listening on loopback is not enough: any page in the
 * user's browser can post there, or use DNS rebinding.
 */
record OriginFilter(String method, HttpHandler handler) implements HttpHandler {
  private static final Pattern LOOPBACK =
      Pattern.compile("(localhost|127\\.0\\.0\\.1|\\[::1])(:\\d+)?", Pattern.CASE_INSENSITIVE);

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    String host = exchange.getRequestHeaders().getFirst("Host");
    String origin = exchange.getRequestHeaders().getFirst("Origin");
    if (host == null || !LOOPBACK.matcher(host).matches()) {
      HttpResponses.sendText(exchange, 403, "The Host must be localhost, 127.0.0.1 or [::1].");
    } else if (origin != null && !origin.equalsIgnoreCase("http://" + host)) {
      HttpResponses.sendText(exchange, 403, "The Origin must be the demo's own page.");
    } else if (!exchange.getRequestMethod().equals(method)) {
      exchange.getResponseHeaders().set("Allow", method);
      HttpResponses.sendText(exchange, 405, "Use " + method + ".");
    } else {
      handler.handle(exchange);
    }
  }
}
