-- Baton's tables, format 1. Times are microseconds since 1970 on the database's clock.

CREATE TABLE IF NOT EXISTS baton_namespaces (
  namespace VARCHAR(64) NOT NULL PRIMARY KEY,
  format INTEGER NOT NULL,
  token BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS baton_sessions (
  id VARCHAR(40) NOT NULL PRIMARY KEY,
  namespace VARCHAR(64) NOT NULL,
  deadline BIGINT NOT NULL,
  lease BIGINT NOT NULL,
  token BIGINT NOT NULL,
  host VARCHAR(255) NOT NULL,
  pid BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS baton_locks (
  lock_key BYTEA NOT NULL PRIMARY KEY,
  requests TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS baton_news (
  session_id VARCHAR(40) NOT NULL,
  request BIGINT NOT NULL,
  token BIGINT NOT NULL,
  PRIMARY KEY (session_id, request, token)
);

CREATE TABLE IF NOT EXISTS baton_notes (
  note_key BYTEA NOT NULL PRIMARY KEY,
  version BIGINT NOT NULL,
  note VARCHAR(500) NOT NULL,
  written BIGINT NOT NULL,
  expires BIGINT NOT NULL
);
