-- format_3_files.py runs after this, for the files beside the record.

ALTER TABLE changes ADD COLUMN tapped_at TEXT; -- by the person's own clock, since an action can wait for a signal

CREATE TABLE import_marks ( -- how a roster described a cat, so that it finds the cat again after a rename or a move
    key TEXT NOT NULL, -- this and the next two texts are hashes
    cat_id INTEGER NOT NULL, -- it may have been merged away or deleted
    numbering TEXT,
    number TEXT,
    change_id INTEGER, -- the mark does not count while this is undone
    PRIMARY KEY (key, cat_id)
) WITHOUT ROWID;

CREATE TABLE clarities ( -- how well a box shows its cat, by which covers are chosen. It can be worked out again
    photo TEXT NOT NULL,
    box TEXT NOT NULL,
    clarity REAL NOT NULL,
    PRIMARY KEY (photo, box)
) WITHOUT ROWID;

-- Format 2 took a person's undated finding to be of the day on which it was entered. Format 3 takes it for a roster's,
-- which overrules nothing. So it gets that day, wherever it was entered to overrule something.
CREATE TEMPORARY TABLE findings AS
SELECT e.id, substr(e.recorded_at, 1, 10) AS day FROM events e
WHERE e.day IS NULL AND e.kind IN ('seen', 'present', 'intact')
AND EXISTS (
    SELECT 1 FROM change_rows JOIN changes c ON c.id = change_id
    WHERE table_name = 'events' AND row_id = e.id AND before IS NULL AND c.action IN ('event', 'merge')
)
AND EXISTS (
    SELECT 1 FROM events earlier
    WHERE earlier.cat_id = e.cat_id AND (earlier.recorded_at, earlier.id) < (e.recorded_at, e.id)
    AND (earlier.kind = 'neutered' AND e.kind = 'intact' OR earlier.kind IN ('missing', 'adopted') AND e.kind != 'intact')
);
UPDATE events SET day = findings.day FROM findings WHERE findings.id = events.id;
UPDATE change_rows SET before = json_insert(before, '$.day', findings.day), after = json_insert(after, '$.day', findings.day)
FROM findings WHERE table_name = 'events' AND row_id = findings.id;
DROP TABLE findings;

-- The judge has other figures now. A model without one of its own answers as one from another starter does.
UPDATE models SET calibration = json_remove(calibration, '$.judge', '$.starter');
