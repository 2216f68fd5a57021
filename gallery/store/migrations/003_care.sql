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

CREATE TABLE cameras (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL,
    colony_id INTEGER NOT NULL REFERENCES colonies DEFERRABLE INITIALLY DEFERRED,
    by_server INTEGER NOT NULL, -- the server watches it, and else `nabi watch` does
    added_at TEXT NOT NULL
);
ALTER TABLE sightings ADD COLUMN camera_id INTEGER; -- it may have been removed
CREATE INDEX sightings_by_camera ON sightings (camera_id) WHERE camera_id NOT NULL;
CREATE TABLE deliveries ( -- what a camera brought on one day of the gallery's clock
    camera_id INTEGER NOT NULL,
    day TEXT NOT NULL,
    last_at TEXT NOT NULL,
    files INTEGER NOT NULL,
    change_id INTEGER, -- the line of the history that has the day's frames
    PRIMARY KEY (camera_id, day)
) WITHOUT ROWID;
CREATE TABLE taken_files ( -- two for each file: of its content, and of its path, size and time
    digest INTEGER PRIMARY KEY
);
CREATE TABLE bad_files ( -- in a camera's folder
    id INTEGER PRIMARY KEY, -- a digest of its whole path
    camera_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    stamp INTEGER, -- it is tried again when this digest of its path, size and time differs
    sentence TEXT NOT NULL,
    blanks TEXT NOT NULL -- the sentence's values, as JSON
);

CREATE TABLE subscriptions ( -- a browser that takes Web Push. Signing out or being revoked deletes it
    token TEXT PRIMARY KEY REFERENCES tokens (hash) ON DELETE CASCADE,
    endpoint TEXT NOT NULL UNIQUE,
    public_key TEXT NOT NULL,
    secret TEXT NOT NULL,
    language TEXT NOT NULL,
    origin TEXT NOT NULL,
    last_message INTEGER NOT NULL, -- it has been told of the messages up to this id
    digest_day TEXT NOT NULL, -- of its last digest
    known_needs TEXT NOT NULL -- their keys, as JSON
);
INSERT INTO settings VALUES ('push_key', json_quote(lower(hex(randomblob(32)))));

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
