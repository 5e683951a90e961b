-- What must outlive a Hermes process about each of its sessions. No words of any message.
CREATE TABLE chats (
    session TEXT PRIMARY KEY,
    parent TEXT,  -- the session that this one was compressed or branched from
    read_outside INTEGER NOT NULL
) WITHOUT ROWID;
