"""What the running web app holds."""

import threading
from dataclasses import dataclass, field

from gallery.cameras.watching import Watchers
from gallery.gallery import Gallery
from gallery.maintenance.backup.mirror import Mirror
from gallery.store.roles import Person
from nabi.hosting import Host
from nabi.web.pushing import Pushing
from nabi.web.replies import FirstReplies
from nabi.web.tab_counts import TabCount, tab_counts
from nabi.web.uploads.background_import import BackgroundImport
from nabi.web.uploads.files import Uploads
from nabi.web.uploads.waiting_import import WaitingImport
from reid_core.errors import NabiError

COOKIE_ID_DIGITS = 8


@dataclass
class Site:
    gallery: Gallery
    host: Host = field(default_factory=Host)
    mirror: Mirror | None = None
    importing: BackgroundImport = field(init=False)  # the one that is going, or else the last
    watchers: Watchers = field(init=False)
    pushing: Pushing = field(init=False)
    waiting_imports: dict[str, WaitingImport] = field(default_factory=dict)  # by id; replaced whole, never changed
    import_lock: threading.Lock = field(default_factory=threading.Lock)  # for changing a plan, and starting it
    first_replies: FirstReplies = field(default_factory=FirstReplies)
    start_warnings: list[NabiError] = field(default_factory=list)  # admins see them until one says that they have

    def __post_init__(self) -> None:
        self.importing = BackgroundImport(self.gallery)
        self.pushing = Pushing(self.gallery.notifications)
        self.watchers = Watchers(self.gallery.cameras, self.gallery.receiving)

    @property
    def uploads(self) -> Uploads:
        return Uploads(self.gallery.folder / "uploads")

    @property
    def is_importing(self) -> bool:
        return self.importing.is_alive()

    def is_running(self, plan_id: str) -> bool:
        return self.is_importing and self.importing.plan_id == plan_id

    def plans_of(self, person: Person) -> dict[str, WaitingImport]:
        """Those that wait for this person, by id."""
        own = [one for one in self.waiting_imports.values() if one.owner.id == person.id]
        return {one.id: one for one in own if not self.is_running(one.id) and one.files.is_kept}

    def tab_counts(self, person: Person) -> dict[str, TabCount]:
        return tab_counts(self.gallery, person)

    def owner_name(self, person: Person) -> str:
        """Whose an outbox is. Another gallery at the same address has other people with the same ids."""
        return f"{self.cookie_name}-{person.id}"

    @property
    def cookie_name(self) -> str:
        """Browsers share cookies between ports, so each gallery has its own."""
        gallery_id = self.gallery.record.setting("gallery_id")
        return f"nabi-{gallery_id[:COOKIE_ID_DIGITS]}"
