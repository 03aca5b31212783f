package dev.baton.demo;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;

/** Serves {@code /demo/state} until {@link ControlHandler} replaces it. */
final class StartupHandler implements HttpHandler {
  record State(String runId, String startupWaitingFor) {}

  private final String runId;
  private volatile String waitingFor = "Redis and the database to start";

  StartupHandler(String runId) {
    this.runId = runId;
  }

  /** Shows the noun phrase on the console and on the page. */
  void setWaitingFor(String waitingFor) {
    this.waitingFor = waitingFor;
    System.out.println("Waiting for " + waitingFor + ".");
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    HttpResponses.sendJson(exchange, new State(runId, waitingFor));
  }
}
