-- A channel's latest seal, and the lines of its log as they were hashed.

CREATE TABLE seals (
  channel BIGINT PRIMARY KEY,
  id BIGINT NOT NULL,
  sealer BIGINT NOT NULL,
  stage BIGINT NOT NULL,
  staged_at BIGINT NOT NULL,
  rolls BIGINT NOT NULL,
  bytes BIGINT NOT NULL,
  seed TEXT NOT NULL,
  heading TEXT NOT NULL,
  hash TEXT NOT NULL
);

CREATE TABLE sealed_rolls (
  channel BIGINT NOT NULL REFERENCES seals ON DELETE CASCADE,
  event BIGINT NOT NULL,
  number BIGINT NOT NULL,
  hash TEXT NOT NULL,
  entry TEXT NOT NULL,
  PRIMARY KEY (channel, event)
);

CREATE TABLE sealed_texts (
  channel BIGINT NOT NULL REFERENCES seals ON DELETE CASCADE,
  digest TEXT NOT NULL,
  saved TEXT NOT NULL,
  PRIMARY KEY (channel, digest)
);
