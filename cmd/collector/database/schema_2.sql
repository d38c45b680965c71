-- A group's reports are ordered by when they crashed, not by when they arrived. The order is a table
-- of its own, since a new column would mean rewriting every report's body. For the same reason
-- reports.group_number stays that of the report's arrival, and nothing reads it any more.

CREATE TABLE report_order (
    group_number INTEGER,
    time INTEGER,
    occurrence INTEGER,
    PRIMARY KEY (group_number, time, occurrence)
) WITHOUT ROWID;
INSERT INTO report_order SELECT occurrences.group_number, time, occurrence
    FROM reports INDEXED BY reports_by_age JOIN occurrences ON number = occurrence ORDER BY 1, 2, 3;
DROP INDEX reports_by_group;

DROP TRIGGER report_added;
CREATE TRIGGER report_added AFTER INSERT ON reports BEGIN
    INSERT INTO report_order SELECT group_number, time, number FROM occurrences
        WHERE number = new.occurrence;
    UPDATE totals SET stored = stored + 1;
END;

DROP TRIGGER report_removed;
CREATE TRIGGER report_removed AFTER DELETE ON reports BEGIN
    DELETE FROM report_order WHERE (group_number, time, occurrence) =
        (SELECT group_number, time, number FROM occurrences WHERE number = old.occurrence);
    UPDATE totals SET stored = stored - 1;
END;

CREATE TRIGGER occurrence_moved AFTER UPDATE OF group_number ON occurrences BEGIN
    UPDATE report_order SET group_number = new.group_number
        WHERE group_number = old.group_number AND time = old.time AND occurrence = old.number;
END;

CREATE TRIGGER order_added AFTER INSERT ON report_order BEGIN
    UPDATE groups SET stored = stored + 1 WHERE number = new.group_number;
END;
CREATE TRIGGER order_removed AFTER DELETE ON report_order BEGIN
    UPDATE groups SET stored = stored - 1 WHERE number = old.group_number;
END;
CREATE TRIGGER order_changed AFTER UPDATE ON report_order BEGIN
    UPDATE groups SET stored = stored - 1 WHERE number = old.group_number;
    UPDATE groups SET stored = stored + 1 WHERE number = new.group_number;
END;

-- The rest is for regrouping, which regroup.h describes.

-- The crashes that wait for it. Each leaves in the transaction that moves it.
CREATE TABLE regroup_queue (
    occurrence INTEGER PRIMARY KEY,
    hash TEXT -- the group to move to; with NULL, the report is signed again
);

-- What the stored reports were last queued to be signed with.
CREATE TABLE signer (version INTEGER NOT NULL, rules INTEGER NOT NULL);
INSERT INTO signer VALUES (1, 0);

-- Crashes with the signature `hash` have gone to the group `successor`.
CREATE TABLE successors (
    hash TEXT,
    successor TEXT,
    is_same_bug INTEGER NOT NULL, -- `hash` stood for no other bug, as far as it shows
    PRIMARY KEY (hash, successor)
) WITHOUT ROWID;
CREATE INDEX successors_by_successor ON successors (successor);

-- Each distinct outline (report/groups/outline.h), and the group that its reports are in.
CREATE TABLE outlines (
    first_name BLOB, -- of its first step: only outlines that share it can be alike
    is_old INTEGER,
    own_hash TEXT, -- of its reports' signature; an old outline's group may be another
    bytes BLOB,
    hash TEXT NOT NULL,
    has_reports INTEGER NOT NULL, -- else it was made from a signature, after they had all expired
    PRIMARY KEY (first_name, is_old, own_hash, bytes)
) WITHOUT ROWID;
CREATE INDEX outlines_by_group ON outlines (hash);

DROP TRIGGER group_removed;
CREATE TRIGGER group_removed AFTER DELETE ON groups BEGIN
    UPDATE totals SET groups = groups - 1;
    INSERT OR IGNORE INTO successors
        SELECT earlier.hash, later.successor, earlier.is_same_bug AND later.is_same_bug
        FROM successors AS earlier, successors AS later
        WHERE earlier.successor = old.hash AND later.hash = old.hash
        AND earlier.hash != later.successor;
    DELETE FROM successors WHERE successor = old.hash;
    DELETE FROM outlines WHERE hash = old.hash;
END;

-- Groups that are left with only expired crashes, where one group is their heir, and that get no
-- more, or only such as are then given names.
CREATE VIEW heirs AS
    SELECT number AS group_number, min(successor) AS heir FROM successors JOIN groups USING (hash)
    WHERE stored = 0 AND (instr(signature, '+0x')
        OR NOT EXISTS (SELECT 1 FROM outlines WHERE hash = groups.hash AND has_reports))
    GROUP BY number HAVING count(*) = 1 AND min(is_same_bug);
