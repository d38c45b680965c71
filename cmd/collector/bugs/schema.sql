-- What people have decided about bugs. A bug is a group, together with those merged into it. Their
-- crashes stay where they are, so that parting them again is exact.

-- The group that this one is merged into, which is itself merged into none. The columns below count
-- only while this is NULL.
ALTER TABLE groups ADD COLUMN head INTEGER;
CREATE INDEX groups_by_head ON groups (head) WHERE head IS NOT NULL;

ALTER TABLE groups ADD COLUMN note TEXT;
ALTER TABLE groups ADD COLUMN state TEXT NOT NULL DEFAULT 'open';
-- When someone last set the state: its rank among such decisions, the time, and the last crash.
ALTER TABLE groups ADD COLUMN decision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE groups ADD COLUMN decided_at INTEGER;
ALTER TABLE groups ADD COLUMN decided_after INTEGER;
ALTER TABLE groups ADD COLUMN regressed_by INTEGER; -- a crash

-- The versions that had shown a bug when it was marked as fixed, and of which programs.
CREATE TABLE old_versions (
    bug INTEGER,
    version TEXT,
    program TEXT, -- '' if unknown
    PRIMARY KEY (bug, version, program)
) WITHOUT ROWID;

-- What the webhook has yet to be told. Nothing is added while there is none.
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
    new_group INTEGER, -- one of these two
    regressed_by INTEGER,
    time INTEGER NOT NULL,
    due INTEGER NOT NULL
);
CREATE INDEX events_by_group ON events (new_group);
CREATE TABLE webhook (is_on INTEGER NOT NULL);
INSERT INTO webhook VALUES (0);

-- The value of `deletions` when the file was last wiped (wipe.h).
ALTER TABLE totals ADD COLUMN wiped INTEGER NOT NULL DEFAULT 0;

-- The oldest of the merged groups takes the place of a head that has lost its last crash.
CREATE TRIGGER bug_removed AFTER DELETE ON groups BEGIN
    DELETE FROM old_versions WHERE bug = (SELECT min(number) FROM groups WHERE head = old.number);
    INSERT INTO old_versions SELECT number, version, old_versions.program FROM groups, old_versions
        WHERE bug = old.number AND number = (SELECT min(number) FROM groups WHERE head = old.number);
    DELETE FROM old_versions WHERE bug = old.number;
    UPDATE groups SET note = coalesce(old.note, note), state = old.state, decision = old.decision,
            decided_at = old.decided_at, decided_after = old.decided_after,
            regressed_by = old.regressed_by
        WHERE number = (SELECT min(number) FROM groups WHERE head = old.number);
    UPDATE groups SET head = nullif((SELECT min(number) FROM groups WHERE head = old.number), number)
        WHERE head = old.number;
    DELETE FROM events WHERE new_group = old.number;
END;
