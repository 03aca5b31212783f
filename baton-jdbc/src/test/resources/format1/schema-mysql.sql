-- Baton's tables for MySQL and MariaDB, format 1.
-- Times are microseconds since 1970 on the database's clock.

CREATE TABLE IF NOT EXISTS baton_namespaces (
  namespace VARBINARY(64) NOT NULL PRIMARY KEY,
  format INTEGER NOT NULL,
  token BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS baton_sessions (
  id VARBINARY(40) NOT NULL PRIMARY KEY,
  namespace VARBINARY(64) NOT NULL,
  deadline BIGINT NOT NULL,
  lease BIGINT NOT NULL,
  token BIGINT NOT NULL,
  host VARCHAR(255) NOT NULL,
  pid BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS baton_locks (
  lock_key VARBINARY(1089) NOT NULL PRIMARY KEY,
  requests MEDIUMTEXT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS baton_news (
  session_id VARBINARY(40) NOT NULL,
  request BIGINT NOT NULL,
  token BIGINT NOT NULL,
  PRIMARY KEY (session_id, request, token)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS baton_notes (
  note_key VARBINARY(1089) NOT NULL PRIMARY KEY,
  version BIGINT NOT NULL,
  note VARCHAR(500) NOT NULL,
  written BIGINT NOT NULL,
  expires BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
