-- What a reference in a chat stands for. Only sealed arguments hold words, and a purge clears those.
CREATE TABLE refs (
    session TEXT NOT NULL,
    token TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('block', 'result', 'arguments')),
    used_on TEXT NOT NULL,
    private TEXT NOT NULL,
    shared TEXT NOT NULL,
    arguments TEXT NOT NULL,
    writer TEXT NOT NULL,
    subject INTEGER,
    PRIMARY KEY (session, token)
) WITHOUT ROWID;
CREATE INDEX refs_by_use ON refs (used_on);

-- Who took part in each turn of a chat. `key` is a digest of the user's message with its random reference if it has one.
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    key TEXT NOT NULL,
    audience TEXT NOT NULL,
    private INTEGER NOT NULL,
    turn TEXT NOT NULL,
    day TEXT NOT NULL,
    UNIQUE (session, key, audience)
);

-- Which memory went where. `sent` is 0 where the chat only saved it.
CREATE TABLE ledger (
    session TEXT NOT NULL,
    audience TEXT NOT NULL,
    memory INTEGER NOT NULL,
    sent INTEGER NOT NULL,
    route TEXT NOT NULL,
    platform TEXT NOT NULL,
    chat TEXT NOT NULL,
    first_at TEXT NOT NULL,
    last_at TEXT NOT NULL,
    PRIMARY KEY (session, audience, memory, sent)
) WITHOUT ROWID;
CREATE INDEX ledger_by_memory ON ledger (memory);

-- Chats that knew a Private memory since purged. Its words can no longer be looked for there.
CREATE TABLE purged_chats (
    session TEXT NOT NULL,
    audience TEXT NOT NULL,
    PRIMARY KEY (session, audience)
) WITHOUT ROWID;
