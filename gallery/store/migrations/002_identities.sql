-- format_2.py and format_2_events.py run after this, in the same transaction. They fill the new tables, and drop the
-- columns that those replace.

-- A name is not an identity: two cats may share one, and a newcomer may have that of a person who was revoked.
CREATE TABLE shared_names (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cat_id INTEGER NOT NULL REFERENCES cats DEFERRABLE INITIALLY DEFERRED,
    name TEXT NOT NULL,
    key TEXT NOT NULL
);
INSERT INTO sqlite_sequence SELECT 'shared_names', seq FROM sqlite_sequence WHERE name = 'names';
INSERT INTO shared_names SELECT * FROM names;
DROP TABLE names;
ALTER TABLE shared_names RENAME TO names;
CREATE INDEX names_by_cat ON names (cat_id);
CREATE INDEX names_by_key ON names (key);

CREATE TABLE all_people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    role TEXT NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0,
    colony_id INTEGER -- the colony last chosen on the Identify page; it may be gone
);
INSERT INTO all_people SELECT * FROM people;
DROP TABLE people;
ALTER TABLE all_people RENAME TO people;
CREATE UNIQUE INDEX people_by_key ON people (key) WHERE NOT revoked;

CREATE TABLE join_requests ( -- through the group link; an approved one becomes a person and a token
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL UNIQUE, -- of the token that the asking browser holds
    name TEXT NOT NULL,
    asked_at TEXT NOT NULL,
    declined INTEGER NOT NULL DEFAULT 0
);

-- A visit's row never changes. One with no sightings is not shown, and an undo can bring them back to it.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT, -- what an imported table called it
    sorted INTEGER NOT NULL DEFAULT 0 -- Nabi put its photos together, and no person did
);
ALTER TABLE sightings ADD COLUMN visit_id INTEGER REFERENCES visits;
ALTER TABLE sightings ADD COLUMN wrong_time TEXT; -- from a wrong clock, which still tells how far apart photos are
CREATE INDEX sightings_by_visit ON sightings (visit_id);
CREATE TABLE messages ( -- a visit's conversation with the curators, in the order of the ids
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    visit_id INTEGER NOT NULL REFERENCES visits,
    person_id INTEGER REFERENCES people,
    at TEXT,
    kind TEXT NOT NULL, -- note, question, flag, withdrawal or answer
    flag TEXT,
    text TEXT
);
CREATE INDEX messages_by_visit ON messages (visit_id);
CREATE INDEX calls_to_curators ON messages (visit_id) WHERE kind IN ('question', 'flag');
CREATE TABLE unread_replies ( -- curators' answers that a visit's sender has not opened yet
    person_id INTEGER NOT NULL,
    message_id INTEGER NOT NULL, -- an undo may have taken the message away
    PRIMARY KEY (person_id, message_id)
) WITHOUT ROWID;

CREATE TABLE events ( -- a cat's status, and whether it is neutered and vaccinated, follow from these
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cat_id INTEGER NOT NULL REFERENCES cats DEFERRABLE INITIALLY DEFERRED,
    kind TEXT NOT NULL,
    day TEXT, -- 2025-03-05, 2025-03 or 2025
    recorded_at TEXT NOT NULL,
    note TEXT,
    left_colony_id INTEGER REFERENCES colonies DEFERRABLE INITIALLY DEFERRED, -- of a move
    person_id INTEGER REFERENCES people
);
CREATE INDEX events_by_cat ON events (cat_id, kind, day);
CREATE INDEX care_by_cat ON events (cat_id, kind) WHERE kind != 'seen';

CREATE TABLE receipts ( -- the first reply to each action that a browser sent
    action_id TEXT NOT NULL,
    person_id INTEGER NOT NULL,
    at TEXT NOT NULL,
    reply TEXT NOT NULL,
    PRIMARY KEY (action_id, person_id)
) WITHOUT ROWID;
CREATE INDEX receipts_by_age ON receipts (at);

CREATE INDEX change_cats_by_change ON change_cats (change_id);
CREATE INDEX removals_by_photo ON change_rows (json_extract(before, '$.photo')) WHERE after IS NULL;

CREATE TABLE clip_frames ( -- what was kept of each clip, so that it is known when it comes again
    clip TEXT NOT NULL, -- the SHA-256 of its file
    cat INTEGER NOT NULL, -- counted within the clip; 0 is its main cat
    place INTEGER NOT NULL,
    photo TEXT NOT NULL, -- it may have been purged
    box TEXT NOT NULL,
    PRIMARY KEY (clip, cat, place)
);
