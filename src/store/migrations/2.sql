-- A table's row in `definitions` has only its heading, so that listing them reads little.
-- Its stamp is not 0, and is new for each version of its file.

ALTER TABLE definitions ADD COLUMN stamp BIGINT NOT NULL DEFAULT 0;

CREATE TABLE table_files (
  is_server BIGINT NOT NULL,
  owner BIGINT NOT NULL,
  name TEXT NOT NULL,
  file TEXT NOT NULL,
  PRIMARY KEY (is_server, owner, name)
);
