-- Domains made by a grant or an add. One that only holds memories, or is only in the settings, exists too.
CREATE TABLE domains (name TEXT PRIMARY KEY);

CREATE TABLE grants (
    principal TEXT NOT NULL,
    domain TEXT NOT NULL,
    rights TEXT NOT NULL CHECK (rights IN ('read', 'rw')),
    PRIMARY KEY (principal, domain)
);

-- Apart from the grants, so that no later grant can undo a revocation.
CREATE TABLE revocations (principal TEXT PRIMARY KEY);

-- The one profile, of one Hermes installation, whose owner holds every domain.
CREATE TABLE holder (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    profile TEXT NOT NULL,
    installation TEXT NOT NULL
);

-- Who decided or was refused what. Never a memory's text.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    refused INTEGER NOT NULL,
    private INTEGER NOT NULL
);
CREATE INDEX audit_by_kind ON audit (refused, id);
