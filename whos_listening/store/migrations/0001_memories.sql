-- A row's text never changes: a correction is a new row that replaces it. Row ids are never reused.
CREATE TABLE memories (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    key TEXT NOT NULL,
    domain TEXT NOT NULL,
    tier TEXT NOT NULL CHECK (tier IN ('private', 'shared')),
    number INTEGER NOT NULL,
    uid TEXT NOT NULL,
    status TEXT NOT NULL
        CHECK (status IN ('active', 'pending', 'forgotten', 'rejected', 'withdrawn', 'replaced')),
    restores_to TEXT,
    created_at TEXT NOT NULL,
    status_at TEXT NOT NULL,
    provenance TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    until TEXT,
    inferred INTEGER NOT NULL,
    replaces INTEGER,
    hold TEXT NOT NULL,
    forget_request TEXT NOT NULL,
    share_request INTEGER NOT NULL,
    doubt TEXT NOT NULL,
    duplicate_of INTEGER,
    distinct_from TEXT NOT NULL,
    note TEXT NOT NULL,
    UNIQUE (domain, tier, number),
    UNIQUE (domain, uid)
);
CREATE INDEX memories_by_status ON memories (status, domain, tier);
CREATE INDEX memories_by_key ON memories (domain, key);
CREATE INDEX memories_pinned ON memories (row) WHERE pinned;
CREATE INDEX memories_flagged ON memories (row)
    WHERE forget_request != '' OR share_request OR doubt != '' OR duplicate_of IS NOT NULL;

CREATE TABLE numbers (
    domain TEXT NOT NULL,
    tier TEXT NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (domain, tier)
);

-- Events that share a step were one transaction, and are undone together.
-- `before` is the memory's state before the event, without its text; NULL if the event created it.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    step INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    at TEXT NOT NULL,
    before TEXT,
    undo TEXT NOT NULL CHECK (undo IN ('open', 'done', 'closed'))
);
CREATE INDEX events_by_memory ON events (memory);
CREATE INDEX events_by_step ON events (step);
CREATE INDEX events_open ON events (step) WHERE undo = 'open';

-- The hash of a forgotten memory's words. It outlives the row, which a purge deletes.
-- The key is the finer key, or the fingerprint if the earlier plugin left nothing else.
CREATE TABLE tombstones (
    memory INTEGER UNIQUE,
    domain TEXT NOT NULL,
    tier TEXT NOT NULL,
    key TEXT NOT NULL,
    travels INTEGER NOT NULL
);
CREATE INDEX tombstones_by_key ON tombstones (domain, key);

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
