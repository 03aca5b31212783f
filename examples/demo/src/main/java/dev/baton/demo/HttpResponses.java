package dev.baton.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;

/** Writes the responses that come from the launcher, and not from a node. */
final class HttpResponses {
  private static final Gson JSON = new Gson();

  private HttpResponses() {}

  static void sendJson(HttpExchange exchange, Object value) throws IOException {
    send(exchange, 200, "application/json", JSON.toJson(value).getBytes(UTF_8));
  }

  static void sendText(HttpExchange exchange, int status, String message) throws IOException {
    send(exchange, status, "text/plain", (message + "\n").getBytes(UTF_8));
  }

  static void send(HttpExchange exchange, int status, String type, byte[] body) throws IOException {
    Headers headers = exchange.getResponseHeaders();
    headers.set("Content-Type", type + ";charset=UTF-8");
    headers.set("Cache-Control", "no-store");
    headers.set(
        "Content-Security-Policy",
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'");
    headers.set("X-Content-Type-Options", "nosniff");
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(status, -1);
    } else {
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
    exchange.close();
  }
}
