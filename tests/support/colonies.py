"""A story of two colonies, for the report."""

from gallery.store.roles import OPERATOR
from tests.support.galleries import enrol, find, happen

# Each cat's colony, the day of its first photo, and its events.
CATS = {
    "Ash": ("Park", "2023-06-01", "neutered, vaccinated 2025-05-05"),
    "Bo": ("Park", "2023-11-20", "intact 2023-11-20, trapped 2024-03-01, neutered 2024-03-02, released 2024-03-05"),
    "Bo again": ("Park", "2024-07-01", "vaccinated 2024-07"),
    "Cleo": ("Park", "2024-04-10", "intact 2024-04-10, trapped 2025-08-01, neutered 2025-08-02, released 2025-08-04"),
    "Dot": ("Park", "2024-09-15", "intact 2024-09-15, adopted 2025-04"),
    "Eve": ("Dock", "2023-01-01", "neutered 2024-10-10, treated 2025-11-01, died 2025-11-20"),
    "Fig": ("Dock", "2024-06-30", ""),
    "Gus": ("Dock", "2025-03-03", "intact 2025-03-03"),
}


def two_years(gallery):
    """Bo was enrolled twice, Cleo moves to Dock, and Ash is missing for seven months. Returns the colonies."""
    for coat, (name, (colony, first_photo, story)) in enumerate(CATS.items(), 1):
        cat = enrol(gallery, name, 10 * coat, (0,), colony=colony, taken_at=first_photo)
        if story:
            happen(gallery, cat, story)
    park, dock = gallery.colonies.find("Park"), gallery.colonies.find("Dock")
    gallery.curation.merge(find(gallery, "Bo again"), find(gallery, "Bo"), OPERATOR)
    gallery.timeline.move(find(gallery, "Cleo"), str(dock), "2025-06-15", OPERATOR)
    happen(gallery, find(gallery, "Ash"), "missing 2025-02-10, seen 2025-09-09, seen 2025-12-01")
    return park, dock
