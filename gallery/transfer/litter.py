"""Files that systems and apps leave beside photos. An import passes over them without an error."""

import re

from gallery.store.names import name_key

SYSTEM_NAMES = re.compile(
    r"\..*|~\$.*|__macosx|[#$@]recycle(\.bin)?|recycler|recycled|#snapshot|@eadir|@__thumb|@recently-snapshot"
    r"|system volume information|lost\+found|lost\.dir|found\.\d{3}|network trash folder|temporary items"
    r"|trash|recycle bin|recently deleted|휴지통"
)
SIDECARS = re.compile(
    r"icon|.*\.(aae|json|xmp|xml|txt|md|log|html?|ini|thm|lrv|lnk|url|webloc|db|dat|ctg|plist|pp3|dop|nomedia)"
    r"|.*:zone\.identifier"
)


def is_system_folder(name: str) -> bool:
    return bool(SYSTEM_NAMES.fullmatch(name_key(name)))


def is_litter(path: str) -> bool:
    parts = path.split("/")
    return any(map(is_system_folder, parts)) or bool(SIDECARS.fullmatch(name_key(parts[-1])))
