-- Derived data: all of it can be made again from the memories. A repair runs this file once more.

-- The vocabulary. `memories` counts a term's postings, so that damage to either table shows.
CREATE TABLE IF NOT EXISTS search_terms (
    term TEXT PRIMARY KEY,
    memories INTEGER NOT NULL
) WITHOUT ROWID;

-- Which rows of one block of the memories table have the term.
CREATE TABLE IF NOT EXISTS search_postings (
    term TEXT NOT NULL,
    block INTEGER NOT NULL,
    rows BLOB NOT NULL,
    PRIMARY KEY (term, block)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS search_vectors (
    memory INTEGER PRIMARY KEY,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);

CREATE INDEX IF NOT EXISTS memories_expiring ON memories (until) WHERE until IS NOT NULL;
