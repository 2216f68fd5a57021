"""What a handler tells the page's script to do, and the same reply for an action that is sent again."""

import json
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gallery.store.history.receipts import Receipts
from gallery.store.roles import Person
from nabi.texts import Texts

REPLIES_IN_MEMORY = 500


@dataclass(frozen=True)
class Reply:
    html: str | None = None  # markup to show
    notice: str | None = None
    warnings: list[str] = field(default_factory=list)
    undo: int | None = None  # the change that the notice offers to undo
    go: str | None = None  # the address to go to
    back: bool = False  # return to the screen before instead, if there is one
    error: str | None = None
    question: str | None = None  # markup whose buttons send the action again, with an answer
    version: str | None = None  # of the gallery, which forms drawn from this reply send back
    facts: dict[str, Any] = field(default_factory=dict)  # for a script that made the call by itself


class FirstReplies:
    """Markup may hold a sign-in link, and an error a file's name. Those two parts are never written to disk."""

    def __init__(self) -> None:
        self._recent: OrderedDict[tuple[str, int | None], Reply] = OrderedDict()
        self._lock = threading.Lock()

    def once(
        self, receipts: Receipts, action_id: str, by: Person, t: Texts, work: Callable[[], Reply], *, slow: bool
    ) -> Reply:
        key = (action_id, by.id)

        def first_time() -> str:
            reply = work()
            with self._lock:
                self._recent[key] = reply
                if len(self._recent) > REPLIES_IN_MEMORY:
                    self._recent.popitem(last=False)
            error = reply.error and t("Not all of this could be done. Try again to see why.")
            return json.dumps(asdict(replace(reply, html=None, error=error)), ensure_ascii=False)

        kept = receipts.once(action_id, by, first_time, slow=slow)
        return self._recent.get(key) or Reply(**json.loads(kept))
