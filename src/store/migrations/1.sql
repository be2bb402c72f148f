-- One text for SQLite and PostgreSQL. Discord's ids are BIGINT, and so are flags, as 0 or 1.

CREATE TABLE owners (
  is_server BIGINT NOT NULL,
  owner BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  PRIMARY KEY (is_server, owner)
);

CREATE TABLE definitions (
  is_server BIGINT NOT NULL,
  owner BIGINT NOT NULL,
  name TEXT NOT NULL,
  language BIGINT NOT NULL,
  uses TEXT NOT NULL,
  source TEXT NOT NULL,
  PRIMARY KEY (is_server, owner, name)
);

CREATE TABLE servers (
  server BIGINT PRIMARY KEY,
  prefix TEXT NOT NULL,
  has_inline BIGINT NOT NULL,
  has_buttons BIGINT NOT NULL
);

CREATE TABLE channels (
  channel BIGINT PRIMARY KEY,
  last_roll BIGINT NOT NULL,
  master BIGINT NOT NULL
);
CREATE INDEX channels_by_master ON channels (master) WHERE master <> 0;

CREATE TABLE rolls (
  channel BIGINT NOT NULL,
  number BIGINT NOT NULL,
  rolled_at BIGINT NOT NULL,
  player BIGINT NOT NULL,
  is_secret BIGINT NOT NULL,
  is_blind BIGINT NOT NULL,
  master BIGINT NOT NULL,
  player_name TEXT NOT NULL,
  typed TEXT NOT NULL,
  result TEXT NOT NULL,
  replay TEXT NOT NULL,
  PRIMARY KEY (channel, number)
);
CREATE INDEX rolls_by_player ON rolls (player, rolled_at);
CREATE INDEX rolls_by_master ON rolls (master) WHERE master <> 0;
CREATE INDEX rolls_by_age ON rolls (rolled_at);
