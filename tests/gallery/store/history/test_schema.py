from gallery.store.history.schema import LINKS, UNDOABLE, UNIQUE, Link


def test_the_declared_links_are_the_foreign_keys_of_the_record(gallery):
    tables = gallery.record.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    keys = {
        Link(table, key["from"], key["table"])
        for table in tables
        for key in gallery.record.all(f"PRAGMA foreign_key_list({table})")
        if key["table"] in UNDOABLE
    }
    assert keys == set(LINKS)


def test_the_declared_unique_columns_are_those_of_the_record(gallery):
    record = gallery.record
    unique = {
        table: tuple(record.column("SELECT name FROM pragma_index_info(?)", index))
        for table in UNDOABLE
        for index in record.column('SELECT name FROM pragma_index_list(?) WHERE "unique"', table)
    }
    assert unique == UNIQUE
