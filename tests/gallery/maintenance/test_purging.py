import pytest

from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.galleries import populate


def test_a_purge_removes_only_deleted_photos_and_ends_their_undo(gallery):
    one, _ = populate(gallery, 2)
    deleted = gallery.curation.delete(one, OPERATOR)
    assert gallery.purge() == 3
    assert [len(list(gallery.folder.glob(f"{kind}/*/*"))) for kind in ("photos", "thumbnails")] == [3, 3]
    with pytest.raises(NabiError, match="purged"):
        gallery.undo(deleted.id)
    assert gallery.check().problems == []
