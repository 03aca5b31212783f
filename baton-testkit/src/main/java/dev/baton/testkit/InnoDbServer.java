package dev.baton.testkit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** What MariaDB and MySQL have in common. They start with the database {@code baton}. */
abstract class InnoDbServer extends SqlServer {
  InnoDbServer() throws IOException {
    super(/* refusesRoot= */ false);
    write(
        "init.sql",
        """
        CREATE DATABASE IF NOT EXISTS baton;
        CREATE USER IF NOT EXISTS baton;
        GRANT ALL ON *.* TO baton WITH GRANT OPTION;
        """);
  }

  @Override
  public String jdbcUrl() {
    return jdbcUrl(HOST, port(), "baton", "baton");
  }

  @Override
  final String getReadyLogMessage() {
    return "ready for connections";
  }

  /** Sets a private tmpdir: servers that share one delete each other's files at startup. */
  final List<String> createDataCommand(Path program, String options) {
    return createCommand(
        program,
        "--no-defaults " + options,
        "--datadir=" + dir().resolve("data"),
        "--tmpdir=" + dir());
  }

  final List<String> createServeCommand(Path program, String options) {
    List<String> command =
        createDataCommand(
            program,
            "--bind-address=%s --port=%d --socket=socket --skip-name-resolve %s"
                .formatted(HOST, port(), options));
    command.add("--user=" + System.getProperty("user.name"));
    command.add("--init-file=" + dir().resolve("init.sql"));
    return command;
  }
}
