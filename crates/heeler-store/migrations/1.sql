-- The journal. `owner` is a run or a background session, or '' for the machine.
CREATE TABLE events (
    seq   INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    at    INTEGER NOT NULL,
    body  TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_owner ON events (owner);

-- Owners that a starting daemon restores.
CREATE TABLE live (owner TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Every run, session and ask, to list and find them without reading events, and what a sweep must know of each owner.
CREATE TABLE listings (
    seq   INTEGER PRIMARY KEY,
    kind  TEXT NOT NULL,
    id    TEXT NOT NULL,
    owner TEXT NOT NULL,
    view  TEXT,
    UNIQUE (kind, id)
) STRICT;
CREATE INDEX listings_by_kind ON listings (kind);
CREATE INDEX paused_runs ON listings (seq) WHERE kind = 'run' AND view ->> 'state' = 'paused';
CREATE INDEX open_offers ON listings (kind) WHERE kind = 'ask' AND view IS NOT NULL;

CREATE TABLE days (number INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

CREATE TABLE audit (seq INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

-- What the oversight rules and the outbox remember. A starting daemon reads all of it.
CREATE TABLE rows (
    kind TEXT NOT NULL,
    key  TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) STRICT;

-- The inbox. A starting daemon reads only the live ones: open episodes and owed deliveries.
CREATE TABLE notices (
    episode INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    live    INTEGER NOT NULL,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX notices_by_id ON notices (id);
CREATE INDEX live_notices ON notices (episode) WHERE live;
