-- Players and channels of a chat that names them with text. An id is part of a hash of the name, and `digest` is all of it.
-- `guest_of` names the bot that has to forget this player when they leave, and is otherwise empty.
CREATE TABLE identities (
  id BIGINT PRIMARY KEY,
  digest TEXT NOT NULL,
  guest_of TEXT NOT NULL
);
CREATE INDEX guests ON identities (guest_of) WHERE guest_of <> '';
