-- What crashes are filtered and searched by. Lists are worked out in memory (crash_index.h), so the
-- running sums of version 1 go.

DROP TRIGGER occurrence_added;
DROP TRIGGER occurrence_changed;
DROP VIEW sums;
DROP TABLE hits;
DROP TABLE names;
DROP TABLE hours;
DROP INDEX groups_by_count;
DROP INDEX groups_by_last_seen;
-- SQLite before 3.35 cannot drop a column.
UPDATE groups SET host_count = 0, version_count = 0, first_seen = NULL, last_seen = NULL;

-- Texts that many crashes share, a line for each item.
CREATE TABLE texts (digest INTEGER PRIMARY KEY, text TEXT NOT NULL);

ALTER TABLE occurrences ADD COLUMN program TEXT;
-- These three are digests.
ALTER TABLE occurrences ADD COLUMN labels INTEGER;
ALTER TABLE occurrences ADD COLUMN context INTEGER; -- its unit, container and test
ALTER TABLE occurrences ADD COLUMN stack INTEGER;   -- its functions, files and modules

-- Regrouping corrects this for each crash that still has its report.
UPDATE occurrences SET program = (SELECT program FROM groups WHERE number = group_number);

ALTER TABLE groups ADD COLUMN detail TEXT; -- such as the condition that failed
-- The crash whose report gave the group its summary, detail and keywords.
ALTER TABLE groups ADD COLUMN described_by INTEGER;
UPDATE groups SET described_by = first
    FROM (SELECT group_number, min(number) AS first FROM occurrences GROUP BY group_number)
    WHERE number = group_number;

-- For the index to catch up by. It starts over if it has missed a change, and after a deletion.
CREATE TABLE recent_changes (serial INTEGER PRIMARY KEY, occurrence INTEGER NOT NULL);
ALTER TABLE totals ADD COLUMN deletions INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER occurrence_added AFTER INSERT ON occurrences BEGIN
    UPDATE totals SET crashes = crashes + new.count;
    UPDATE groups SET count = count + new.count, described_by = coalesce(described_by, new.number)
        WHERE number = new.group_number;
END;

CREATE TRIGGER occurrence_changed AFTER UPDATE ON occurrences BEGIN
    UPDATE totals SET crashes = crashes + new.count - old.count;
    UPDATE groups SET count = count + new.count, described_by = coalesce(described_by, new.number)
        WHERE number = new.group_number;
    UPDATE groups SET count = count - old.count WHERE number = old.group_number;
    DELETE FROM groups WHERE number = old.group_number AND count = 0;
    INSERT INTO recent_changes VALUES (NULL, new.number);
    DELETE FROM recent_changes WHERE serial <= last_insert_rowid() - 100000;
END;

CREATE TRIGGER occurrence_removed AFTER DELETE ON occurrences BEGIN
    UPDATE totals SET crashes = crashes - old.count, deletions = deletions + 1;
    UPDATE groups SET count = count - old.count WHERE number = old.group_number;
    DELETE FROM groups WHERE number = old.group_number AND count = 0;
    DELETE FROM regroup_queue WHERE occurrence = old.number;
END;
