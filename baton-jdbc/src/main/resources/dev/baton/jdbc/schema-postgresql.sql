-- Baton's tables, format 2. The same script upgrades a database with the tables of format 1.
-- Times and durations are microseconds. Times count from 1970 on the database's clock.

CREATE TABLE IF NOT EXISTS baton_namespaces (
  namespace VARCHAR(64) NOT NULL PRIMARY KEY,
  format INTEGER NOT NULL,
  token BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS baton_epochs (
  namespace VARCHAR(64) NOT NULL PRIMARY KEY,
  epoch_id BIGINT NOT NULL,
  generation BIGINT NOT NULL,
  server_id VARCHAR(300) NOT NULL,
  server_counter BIGINT NOT NULL,
  started_at BIGINT NOT NULL,
  client_clock_millis BIGINT NOT NULL,
  view_version BIGINT NOT NULL,
  in_grace BOOLEAN NOT NULL,
  min_grace BIGINT NOT NULL,
  admitted_report_count INTEGER NOT NULL,
  reported_sessions TEXT,
  missing_sessions TEXT
);

-- A crash or a promotion empties the unlogged tables, and clients then reclaim their locks.
CREATE UNLOGGED TABLE IF NOT EXISTS baton_owners (
  owner_id BIGINT NOT NULL PRIMARY KEY,
  namespace VARCHAR(64) NOT NULL,
  epoch_id BIGINT NOT NULL,
  session_id VARCHAR(40) NOT NULL,
  process VARCHAR(300) NOT NULL,
  application VARCHAR(255),
  lease BIGINT NOT NULL,
  grace BIGINT NOT NULL,
  deadline BIGINT NOT NULL,
  renewal_sequence BIGINT NOT NULL,
  client_clock_millis BIGINT NOT NULL,
  batch_number BIGINT NOT NULL,
  highest_token BIGINT NOT NULL,
  is_admitted BOOLEAN NOT NULL,
  is_evicted BOOLEAN NOT NULL
);

CREATE INDEX IF NOT EXISTS baton_owners_token ON baton_owners (epoch_id, highest_token);

CREATE UNLOGGED TABLE IF NOT EXISTS baton_requests (
  lock_key BYTEA NOT NULL,
  queue_position BIGINT NOT NULL DEFAULT 0,
  owner_id BIGINT NOT NULL,
  request_id BIGINT NOT NULL,
  lock_mode VARCHAR(24) NOT NULL,
  token_count INTEGER NOT NULL,
  first_token BIGINT NOT NULL,
  requested_at BIGINT NOT NULL,
  wait_time BIGINT NOT NULL DEFAULT 0,
  notification INTEGER NOT NULL DEFAULT 0,
  request_count INTEGER NOT NULL DEFAULT 1,
  thread_name VARCHAR(255),
  PRIMARY KEY (lock_key, queue_position)
);

CREATE INDEX IF NOT EXISTS baton_requests_owner
  ON baton_requests (owner_id, notification, request_id);

CREATE TABLE IF NOT EXISTS baton_jobs (
  job_key BYTEA NOT NULL PRIMARY KEY,
  version BIGINT NOT NULL,
  content VARCHAR(500),
  written_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);

CREATE UNLOGGED TABLE IF NOT EXISTS baton_addresses (
  namespace VARCHAR(64) NOT NULL,
  address_id INTEGER NOT NULL,
  superseded_count BIGINT NOT NULL,
  last_ticket BIGINT NOT NULL,
  issued_at BIGINT NOT NULL,
  confirmed_ticket BIGINT NOT NULL,
  confirmed_at BIGINT NOT NULL,
  PRIMARY KEY (namespace, address_id)
);
