package dev.baton.cli;

import static dev.baton.cli.TermIgnoringCommand.listRunningProcesses;
import static dev.baton.cli.TermIgnoringCommand.listRunningProcessesAndRelease;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Holder;
import dev.baton.Lease;
import dev.baton.testkit.FaultProxy;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

class RunIT extends AbstractCliTest {
  /** Prints each signal that it gets, until its input ends. */
  private static final String SIGNAL_PRINTER =
      """
      $| = 1;
      $SIG{$_} = sub { print "$_[0]\\n" } for qw(TERM INT HUP USR1 USR2 ALRM);
      print "ready\\n";
      vec($input, 0, 1) = 1;
      1 until select($readable = $input, undef, undef, 0.05) > 0;
      exit 3;
      """;

  @Test
  void runForwardsStreamsArgumentsTokenAndExitCode() throws Exception {
    Files.writeString(directory.resolve("file"), "expanded");
    List<String> specialArguments =
        List.of("@file", "--url", "--", "-h", "", "\"a b\"", "*", "${HOME}", "ls", "é锁");
    String script = "printf '%s\\n' \"$BATON_TOKEN\" \"$@\"; echo oops >&2; cat; exit 7";
    Cli run =
        startShell(
            Cli.formatCommand("run", "plain", "--", "sh", "-c", script, "sh")
                + " '"
                + String.join("' '", specialArguments)
                + "'");
    Holder holder = assertOnlyHolder(run.awaitOutput("é锁\n"), "plain");
    run.writeStdinAndClose("typed").assertExitCode(7);
    assertThat(run.readStdout())
        .isEqualTo(holder.token() + "\n" + String.join("\n", specialArguments) + "\ntyped");
    assertThat(run.readStderr()).isEqualTo("oops\n");
    assertThat(client.list("plain")).isEmpty();
  }

  @Test
  void missingOrNonExecutableCommandExitsWithShellCode() throws Exception {
    Files.writeString(directory.resolve("data"), "");
    Cli missing = startBaton("run", "--", "-missing", "--", "no-such-program");
    Cli data = startBaton("run", "data", "--", "./data");
    assertThat(missing.assertExitCode(127).readStderr()).contains("no-such-program");
    assertThat(data.assertExitCode(126).readStderr()).contains("Permission denied");
    assertThat(client.list("-missing")).isEmpty();
  }

  @Test
  void heldLockFailsImmediatelyWithoutWaitOption() throws Exception {
    Lease held = client.acquire("busy", ZERO);
    Cli waitingRun = startBaton("run", "--wait", "1m", "busy", "--", "echo", "ran");
    Cli immediateRun = startBaton("run", "busy", "--", "echo", "ran").assertExitCode(75);
    assertThat(immediateRun.readStdout()).isEmpty();
    assertThat(immediateRun.readStderr()).contains("process " + ProcessHandle.current().pid());
    awaitWaiters("busy", 1);
    assertThat(waitingRun.readStdout()).isEmpty();
    held.close();
    assertThat(waitingRun.assertExitCode(0).readStdout()).isEqualTo("ran\n");
  }

  @Test
  void readAndPermitOptionsShareLock() throws Exception {
    try (Lease read = client.on("config").read().acquire(ZERO);
        Lease permit = client.on("pool").permits(1, 3).acquire(ZERO)) {
      Cli reader = startBaton("run", "--read", read.name(), "--", "true");
      Cli tooMany = startBaton("run", "--permits", " 3 OF 3", permit.name(), "--", "true");
      Cli mismatchedCapacity = startBaton("run", "--permits", "1of4", permit.name(), "--", "true");
      reader.assertExitCode(0);
      tooMany.assertExitCode(75);
      assertThat(mismatchedCapacity.assertExitCode(64).readStderr()).contains("3", "4");
    }
  }

  @Test
  void eachSignalIsDeliveredOnceWhileLockStaysHeld() throws Exception {
    Cli run = startBaton("run", "signals", "--", "perl", "-e", SIGNAL_PRINTER);
    String expectedOutput = "ready\n";
    for (String signal : List.of("TERM", "INT", "HUP", "USR1", "USR2", "ALRM")) {
      run.awaitOutput(expectedOutput).sendSignal(signal);
      expectedOutput += signal + "\n";
      run.awaitOutput(expectedOutput).sendSignalToGroup(signal);
      expectedOutput += signal + "\n";
    }
    run.awaitOutput(expectedOutput).sendSignal("TERM");
    expectedOutput += "TERM\n";
    assertOnlyHolder(run.awaitOutput(expectedOutput), "signals");
    assertThat(run.writeStdinAndClose("").assertExitCode(3).readStdout()).isEqualTo(expectedOutput);
    assertThat(client.list("signals")).isEmpty();
  }

  @Test
  void ctrlCReachesCommandInSeparateProcessGroup() throws Exception {
    Cli run =
        startBaton("run", "apart", "--", "perl", "-e", "setpgrp; $| = 1; print 'ready'; sleep 60");
    run.awaitOutput("ready").sendSignalToGroup("INT");
    run.assertExitCode(130);
    assertThat(client.list("apart")).isEmpty();
  }

  @Test
  void signalWhileWaitingLeavesQueue() throws Exception {
    try (Lease held = client.acquire("queue", ZERO)) {
      Cli run = startBaton("run", "--wait", "1h", held.name(), "--", "echo", "ran");
      awaitWaiters("queue", 1);
      run.sendSignal("TERM");
      assertThat(run.assertExitCode(143).readStdout() + run.readStderr()).isEmpty();
      assertThat(client.list("queue").getFirst().waiters()).isZero();
    }
  }

  @Test
  void breakEndsProcessTreeBeforeNextGrant() throws Exception {
    Cli run =
        startBaton("run", "broken", "--", "sh", "-c", TermIgnoringCommand.SCRIPT)
            .awaitOutput("ready");
    long token = assertOnlyHolder(run, "broken").token();
    Cli wrong = startBaton("break", "broken", "--token", Long.toString(token - 1));
    assertThat(wrong.assertExitCode(1).readStderr()).contains("no grant with token " + (token - 1));
    assertThat(listRunningProcesses(run)).hasSize(3);

    var runningAtGrant =
        client
            .acquireAsync("broken", TEST_TIMEOUT)
            .thenApply(next -> listRunningProcessesAndRelease(run, next));
    startBaton("break", "broken", "--token", " " + token + "\r\n").assertExitCode(0);
    assertThat(runningAtGrant.get()).isEmpty();
    assertThat(run.assertExitCode(76).readStdout()).endsWith("TERM\n");
    assertThat(run.readStderr()).contains("was lost");
  }

  @Test
  void childStartedByTermHandlerIsKilled() throws Exception {
    String script =
        "trap 'sleep 60 & echo child $!; sleep 0.2; exit' TERM; echo ready; sleep 60 & wait";
    Cli run = startBaton("run", "late child", "--", "sh", "-c", script).awaitOutput("ready");
    client.breakLock("late child", assertOnlyHolder(run, "late child").token());
    long child = Long.parseLong(run.assertExitCode(76).readStdout().replaceAll("\\D", ""));
    Process state = new ProcessBuilder("ps", "-o", "stat=", "-p", Long.toString(child)).start();
    assertThat(state.getInputStream())
        .asString(UTF_8)
        .as("gone, or a zombie")
        .matches("\\s*(Z.*)?\\s*");
  }

  @Test
  void memoryStoreIsRejected() throws Exception {
    assertThat(
            startBaton("run", "--url", "memory:", "a", "--", "true")
                .assertExitCode(64)
                .readStderr())
        .contains("redis://");
  }

  @Test
  void outageEndsProcessTreeBeforeNextGrant() throws Exception {
    try (FaultProxy proxy = FaultProxy.to(redis.port())) {
      variables.put("BATON_URL", "redis://127.0.0.1:" + proxy.port() + "?grace=0");
      Cli run =
          startBaton("run", "--lease", "3s", "cut", "--", "sh", "-c", TermIgnoringCommand.SCRIPT);
      assertThat(listRunningProcesses(run.awaitOutput("ready"))).hasSize(3);
      proxy.partition();
      assertThat(listRunningProcessesAndRelease(run, client.acquire("cut", TEST_TIMEOUT)))
          .isEmpty();
      proxy.heal();
      run.assertExitCode(76);
    }
  }

  /** Repeated, because the watchdog races with the end of baton's process. */
  @RepeatedTest(4)
  void killingBatonKillsTheCommandAndItsDescendants(RepetitionInfo repetition) throws Exception {
    String name = "killed " + repetition.getCurrentRepetition();
    String script = "trap 'echo watched' USR1\n" + TermIgnoringCommand.SCRIPT + "wait\n";
    Cli run = startBaton("run", name, "--", "sh", "-c", script).awaitOutput("ready");
    assertOnlyHolder(run, name);
    assertThat(listRunningProcesses(run)).hasSize(3);
    // The command starts before the watchdog has its id. A forwarded signal proves that it has.
    run.sendSignal("USR1");
    run.awaitOutput("watched");
    run.sendSignal("KILL");
    waitUntil(() -> listRunningProcesses(run).isEmpty());
    assertOnlyHolder(run.assertExitCode(137), name);
  }

  private static Holder assertOnlyHolder(Cli run, String name) {
    List<Holder> holders = client.list(name).getFirst().holders();
    assertThat(holders).extracting(Holder::pid).containsExactly(run.pid());
    return holders.getFirst();
  }
}
