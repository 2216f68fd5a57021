-- gallery/store/history.py is the only writer of the tables from colonies to sightings, so all their changes can be undone.
CREATE TABLE colonies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE
);
CREATE TABLE cats (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    colony_id INTEGER REFERENCES colonies DEFERRABLE INITIALLY DEFERRED,
    cover_id INTEGER, -- a sighting; ignored unless it is still this cat's
    added_at TEXT NOT NULL,
    coat TEXT, sex TEXT, age TEXT, neutered TEXT, neutered_on TEXT, ear_tip TEXT,
    vaccinated TEXT, vaccinated_on TEXT, microchip TEXT, status TEXT, notes TEXT
);
CREATE INDEX cats_by_colony ON cats (colony_id);
CREATE TABLE names ( -- every name that finds a cat, its own included
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cat_id INTEGER NOT NULL REFERENCES cats DEFERRABLE INITIALLY DEFERRED,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE
);
CREATE INDEX names_by_cat ON names (cat_id);
CREATE TABLE merged_cats ( -- id is that of a cat that was merged into cat_id
    id INTEGER PRIMARY KEY,
    cat_id INTEGER NOT NULL REFERENCES cats DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX merged_cats_by_cat ON merged_cats (cat_id);
CREATE TABLE distinct_pairs ( -- a curator said that these are different cats
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cat_id INTEGER NOT NULL REFERENCES cats DEFERRABLE INITIALLY DEFERRED,
    other_id INTEGER NOT NULL REFERENCES cats DEFERRABLE INITIALLY DEFERRED
);
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo TEXT NOT NULL REFERENCES photos DEFERRABLE INITIALLY DEFERRED,
    box TEXT NOT NULL,
    cat_id INTEGER REFERENCES cats DEFERRABLE INITIALLY DEFERRED,
    not_cat_id INTEGER, -- the cat that was wrongly suggested or named; it may be gone
    colony_id INTEGER REFERENCES colonies DEFERRABLE INITIALLY DEFERRED,
    visit TEXT, taken_at TEXT, uploaded_at TEXT,
    person_id INTEGER REFERENCES people,
    brightness REAL, flaw TEXT,
    flag TEXT, note TEXT, asked INTEGER NOT NULL DEFAULT 0, reply TEXT,
    checked INTEGER NOT NULL DEFAULT 0, -- a curator said that the label is right
    seen_at TEXT GENERATED ALWAYS AS (coalesce(taken_at, uploaded_at)),
    UNIQUE (photo, box)
);
CREATE INDEX sightings_by_cat ON sightings (cat_id, seen_at);
CREATE INDEX sightings_by_colony ON sightings (colony_id);
CREATE INDEX sightings_by_person ON sightings (person_id);
CREATE INDEX sightings_for_curators ON sightings (id) WHERE reply IS NULL AND (asked OR flag IS NOT NULL);

CREATE TABLE photos (
    sha TEXT PRIMARY KEY,
    upload_sha TEXT NOT NULL UNIQUE,
    width INTEGER NOT NULL, height INTEGER NOT NULL,
    taken_at TEXT,
    boxes TEXT NOT NULL, -- what the finder saw, main cat first
    likeness BLOB NOT NULL
);
CREATE TABLE suggestions ( -- what a pending sighting's page last showed first
    sighting_id INTEGER PRIMARY KEY,
    cat_id INTEGER NOT NULL, verdict TEXT NOT NULL,
    model_id INTEGER NOT NULL REFERENCES models
);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    person_id INTEGER REFERENCES people,
    action TEXT NOT NULL, subject TEXT NOT NULL,
    undoes INTEGER REFERENCES changes,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX changes_by_person ON changes (person_id);
CREATE TABLE change_rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id INTEGER NOT NULL REFERENCES changes,
    table_name TEXT NOT NULL, row_id INTEGER NOT NULL,
    before TEXT, after TEXT
);
CREATE INDEX change_rows_by_change ON change_rows (change_id);
CREATE INDEX change_rows_by_row ON change_rows (table_name, row_id);
CREATE TABLE change_cats (
    cat_id INTEGER NOT NULL,
    change_id INTEGER NOT NULL REFERENCES changes,
    PRIMARY KEY (cat_id, change_id)
) WITHOUT ROWID;

CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL, key TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0,
    colony_id INTEGER -- the colony last chosen on the Identify page; it may be gone
);
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    person_id INTEGER NOT NULL REFERENCES people,
    kind TEXT NOT NULL, -- link, browser or api
    expires_at TEXT, uses_left INTEGER
);

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    added_at TEXT NOT NULL,
    backbone TEXT NOT NULL, fingerprint TEXT NOT NULL,
    head TEXT, -- SHA-256 of the file in heads/
    recipe TEXT NOT NULL, calibration TEXT NOT NULL, run_id INTEGER
);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO settings VALUES ('gallery_id', json_quote(lower(hex(randomblob(16)))));
