package dev.baton.cli;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.internal.support.ProcessId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ListIT extends AbstractCliTest {
  @Test
  void listShowsHoldersAndWaitersAndEscapesNames() throws Exception {
    String name = "odd:é锁 \"$1\"\\\n\033[2J";
    try (Lease held = client.acquire(name, ZERO);
        Lease unlisted = client.acquire("other", ZERO);
        Baton competitor = Baton.connect(url)) {
      var waiting = competitor.acquireAsync(name, Duration.ofMinutes(1));
      awaitWaiters(name, 1);
      variables.put("LC_ALL", "POSIX");
      Cli table = startBaton("ls", "odd:");
      Cli json = startBaton("ls", "--json");

      List<String> rows = table.assertExitCode(0).readStdout().lines().toList();
      assertThat(rows).hasSize(2);
      assertThat(rows.getFirst()).matches("HOLDER +HOST +MODE +AGE +TOKEN +WAITERS +NAME");
      assertThat(rows.get(1))
          .matches(
              "%d +\\Q%s\\E +exclusive +[\\d.]+m?s +%d +1 +odd.*"
                  .formatted(ProcessId.current().pid(), ProcessId.current().host(), held.token()))
          .endsWith("odd:é锁 \"$1\"\\\\\\u000a\\u001b[2J");

      JsonArray locks =
          JsonParser.parseString(json.assertExitCode(0).readStdout()).getAsJsonArray();
      assertThat(locks.asList())
          .extracting(lock -> lock.getAsJsonObject().get("name").getAsString())
          .containsExactly(name, unlisted.name());
      JsonObject lock = locks.get(0).getAsJsonObject();
      assertThat(lock.get("waiters").getAsInt()).isOne();
      JsonObject holder = lock.getAsJsonArray("holders").get(0).getAsJsonObject();
      assertThat(holder.remove("ageMillis").getAsLong()).isPositive();
      assertThat(holder)
          .hasToString(
              "{\"pid\":%d,\"host\":\"%s\",\"mode\":\"exclusive\",\"token\":%d}"
                  .formatted(ProcessId.current().pid(), ProcessId.current().host(), held.token()));
      waiting.cancel(false);
    }
  }

  @Test
  void listPrintsHundredThousandLocksInOrder() throws Exception {
    List<String> names = IntStream.range(100_000, 200_000).mapToObj(n -> "many:" + n).toList();
    try (Baton owner = Baton.builder().url(url).namespace("many").connect()) {
      List<Lease> leases = new ArrayList<>();
      for (int start = 0; start < names.size(); start += 5_000) {
        names.subList(start, start + 5_000).stream()
            .map(name -> owner.acquireAsync(name, Duration.ofMinutes(1)))
            .toList()
            .forEach(lease -> leases.add(lease.join()));
      }
      String table = startBaton("--namespace", "many", "ls").assertExitCode(0).readStdout();
      assertThat(table.lines().skip(1).map(row -> row.substring(row.indexOf("many:"))).toList())
          .isEqualTo(names);
      leases.stream().map(Lease::closeAsync).toList().forEach(CompletableFuture::join);
    }
  }
}
