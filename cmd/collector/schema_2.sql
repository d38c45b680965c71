-- A group's reports are ordered by when they crashed, not by when they arrived. The order is a table
-- of its own, since a new column would mean rewriting every report's body.

CREATE TABLE report_order (
    group_number INTEGER,
    time INTEGER,
    occurrence INTEGER,
    PRIMARY KEY (group_number, time, occurrence)
) WITHOUT ROWID;
INSERT INTO report_order SELECT reports.group_number, time, occurrence
    FROM reports JOIN occurrences ON number = occurrence;
DROP INDEX reports_by_group;

DROP TRIGGER report_added;
CREATE TRIGGER report_added AFTER INSERT ON reports BEGIN
    INSERT INTO report_order VALUES (
        new.group_number, (SELECT time FROM occurrences WHERE number = new.occurrence), new.occurrence);
    UPDATE groups SET stored = stored + 1 WHERE number = new.group_number;
    UPDATE totals SET stored = stored + 1;
END;

DROP TRIGGER report_removed;
CREATE TRIGGER report_removed AFTER DELETE ON reports BEGIN
    DELETE FROM report_order WHERE group_number = old.group_number AND occurrence = old.occurrence
        AND time = (SELECT time FROM occurrences WHERE number = old.occurrence);
    UPDATE groups SET stored = stored - 1 WHERE number = old.group_number;
    UPDATE totals SET stored = stored - 1;
END;
