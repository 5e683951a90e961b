-- Every record that this gateway has seen or made, memory or not. wl_sync.replica.Known explains the columns.
-- Orders pass 64 bits, so they are text: never compare them in SQL.
CREATE TABLE records (
    domain TEXT NOT NULL,
    uid TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'withdrawn', 'forgotten')),
    ordinal TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    text TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    origin TEXT NOT NULL,
    extra TEXT NOT NULL,
    digest BLOB,
    key TEXT,
    active_at TEXT NOT NULL,
    forgotten_at TEXT NOT NULL,
    repeats TEXT,
    doubtful INTEGER NOT NULL,
    dormant INTEGER NOT NULL,
    due TEXT CHECK (due IN ('changed', 'arriving')),
    PRIMARY KEY (domain, uid)
);
CREATE INDEX records_digests ON records (domain, uid, digest);
CREATE INDEX records_by_fingerprint ON records (domain, fingerprint);
CREATE INDEX records_left_out ON records (domain, repeats) WHERE repeats IS NOT NULL;
CREATE INDEX records_due ON records (domain, due) WHERE due IS NOT NULL;
CREATE INDEX records_unsent ON records (domain, origin) WHERE digest IS NULL;

-- Times are Unix seconds.
CREATE TABLE replicas (
    domain TEXT PRIMARY KEY,
    state TEXT,
    tried_at REAL,
    changed_at REAL,
    changed_since_tried INTEGER NOT NULL DEFAULT 0,
    gap REAL -- between the last two changes
);
