package dev.baton.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A real SQL server. Its user {@code baton} has every right and no password. */
public abstract class SqlServer extends LocalServer {
  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  private final boolean dropsRoot;

  SqlServer(boolean refusesRoot) throws IOException {
    super("sql");
    dropsRoot = refusesRoot && ROOT;
    if (dropsRoot) {
      Files.setOwner(
          dir(),
          dir().getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    }
  }

  static <T extends SqlServer> T startServer(ServerStarter.Factory<T> server) {
    return ServerStarter.startOrClose(server, SqlServer::prepareAndStart, SqlServer::close);
  }

  /** For the database that it starts with. Includes the user's name. */
  public abstract String jdbcUrl();

  /** For any database and user, at any address that leads to this server. */
  public abstract String jdbcUrl(String host, int port, String database, String user);

  /** Resumes it first, because a suspended PostgreSQL does not handle SIGQUIT. */
  @Override
  public final synchronized void kill() {
    resume();
    super.kill();
  }

  /** Keeps its data, and returns once it accepts connections. */
  @Override
  public final void restart() {
    List<String> command = SteppingClock.wrapCommand(getServerCommand(), this);
    launch(createProcessBuilder(command), () -> log().contains(getReadyLogMessage()));
  }

  /** Undoes a {@link #kill} or a {@link #suspend}, if there was one. */
  public final synchronized void restore() {
    resume();
    if (!isRunning()) {
      restart();
    }
  }

  /** Initializes the data directory. */
  abstract void prepare();

  abstract List<String> getServerCommand();

  abstract String getReadyLogMessage();

  final void run(List<String> command) {
    try (ChildProcess program = startWithLogFile(createProcessBuilder(command))) {
      if (program.process().onExit().join().exitValue() != 0) {
        throw new IllegalStateException(command.get(0) + " failed:\n" + log());
      }
    }
  }

  /** The options are split at spaces. */
  static List<String> createCommand(Path program, String options, String... extraArgs) {
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(List.of(options.strip().split("\\s+")));
    command.addAll(List.of(extraArgs));
    return command;
  }

  /** Also searches {@code otherDirectories}, because Debian does not put servers on the PATH. */
  static Path findProgram(String program, Stream<Path> otherDirectories) {
    Stream<Path> onPath = Stream.of(System.getenv("PATH").split(File.pathSeparator)).map(Path::of);
    return Stream.concat(onPath, otherDirectories)
        .map(directory -> directory.resolve(program).toAbsolutePath())
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("Cannot find " + program + ". Install it."));
  }

  static Path findProgram(String program) {
    return findProgram(program, Stream.of(Path.of("/usr/sbin")));
  }

  private void prepareAndStart() {
    prepare();
    restart();
  }

  private ProcessBuilder createProcessBuilder(List<String> program) {
    List<String> command = new ArrayList<>(program);
    if (dropsRoot) {
      command.addAll(0, List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    return new ProcessBuilder(command).directory(dir().toFile());
  }
}
