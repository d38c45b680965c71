-- Which reports wait for which build's files, and the slim cores that hosts have sent.

CREATE TABLE builds (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    path_from INTEGER NOT NULL, -- the crash whose report had that path
    -- What its files held when its reports were last queued, as in cmd/symbols/build_file.h.
    -- NULL until the store has been looked at.
    contents INTEGER,
    waiting INTEGER NOT NULL DEFAULT 0,
    next_fetch INTEGER NOT NULL DEFAULT 0 -- when to ask the servers in DEBUGINFOD_URLS
);
CREATE INDEX new_builds ON builds (number) WHERE contents IS NULL;

CREATE TABLE waits (
    occurrence INTEGER,
    build INTEGER,
    time INTEGER NOT NULL, -- of the crash
    PRIMARY KEY (occurrence, build)
) WITHOUT ROWID;
CREATE INDEX waits_by_build ON waits (build, time);

-- Each report leaves in the transaction that stores its names.
CREATE TABLE naming_queue (occurrence INTEGER PRIMARY KEY);

CREATE TABLE cores (
    occurrence INTEGER PRIMARY KEY,
    size INTEGER NOT NULL,
    program TEXT, -- its build-id
    body BLOB NOT NULL -- in zstd
);

CREATE TRIGGER wait_added AFTER INSERT ON waits BEGIN
    UPDATE builds SET waiting = waiting + 1 WHERE number = new.build;
END;
CREATE TRIGGER wait_removed AFTER DELETE ON waits BEGIN
    UPDATE builds SET waiting = waiting - 1 WHERE number = old.build;
END;
CREATE INDEX idle_builds ON builds (number) WHERE waiting = 0;

-- A report that is replaced is deleted first, so its core and its builds must outlast that.
CREATE TRIGGER report_stops_waiting AFTER DELETE ON reports BEGIN
    DELETE FROM waits WHERE occurrence = old.occurrence;
    DELETE FROM naming_queue WHERE occurrence = old.occurrence;
END;
CREATE TRIGGER occurrence_loses_core AFTER DELETE ON occurrences BEGIN
    DELETE FROM cores WHERE occurrence = old.number;
    DELETE FROM builds WHERE waiting = 0;
END;
