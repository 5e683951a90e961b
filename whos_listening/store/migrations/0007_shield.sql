-- Both belong to one Hermes profile, even in a store that several share.
-- They are here, and not in files of their own, so that a purge reaches them.

-- `private`: the model that wrote the excerpt could hear Private memories.
CREATE TABLE shield_log (
    id INTEGER PRIMARY KEY,
    profile TEXT NOT NULL,
    at TEXT NOT NULL,
    outcome TEXT NOT NULL,
    what TEXT NOT NULL,
    who TEXT NOT NULL,
    excerpt TEXT NOT NULL,
    private INTEGER NOT NULL
);

-- Copies of Hermes' built-in memory files. A number is never given out again.
CREATE TABLE shield_snapshots (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    profile TEXT NOT NULL,
    store TEXT NOT NULL,
    at TEXT NOT NULL,
    content BLOB NOT NULL
);
