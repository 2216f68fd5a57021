"""Probabilities on the answer page and in Pending."""

import re
from dataclasses import replace

import pytest

from nabi.texts import Texts
from nabi.web.rendering import _templates
from tests.support.drawn import TINY_JUDGE, photo
from tests.support.galleries import enrol, populate, send
from tests.support.handlers import answer

WARY_OF_LOOK_ALIKES = replace(TINY_JUDGE, look_alikes=0.25, typical_cosine=1)
SLOW_TO_SAY_NEW = replace(TINY_JUDGE, level=0, slope=0)
only_the_answer = pytest.mark.parametrize("page_for", ["page_answer"], indirect=True)


@pytest.fixture(params=["page_answer", "page_review"])
def page_for(request, site, gallery):
    def page_for(coat, judge=TINY_JUDGE):
        gallery.models.recalibrate(1, replace(gallery.models.live().calibration, judge=judge, cats=2))
        (sighting,) = send(gallery, photo(coat, shot=9))
        return answer(site, request.param, f"visit={sighting}").html

    return page_for


def chances(page):
    return re.findall(r'class="chance">(.*?)<', page)


@pytest.mark.parametrize(
    ("probability", "shown"),
    [(0, "under 1%"), (0.0099, "under 1%"), (0.01, "1%"), (0.456, "46%"), (0.99, "99%"), (0.996, "over 99%")],
)
def test_a_probability_is_never_shown_as_certain(probability, shown):
    assert Texts("en").chance(probability) == shown


def test_every_cat_has_its_cosine_and_the_likeliest_its_probability(page_for, gallery):
    populate(gallery, 2)
    page = page_for(10)
    assert "This is Cat 1." in page
    assert chances(page)[0] == "over 99%"
    assert len(re.findall(r"cosine -?\d\.\d\d", page)) == 2
    assert "is likely" not in page


def test_a_cosine_near_zero_has_no_minus_sign():
    odds = _templates(Texts("en")).get_template("parts/odds.html").module
    assert "cosine 0.00" in odds.cosine(-0.001)


@only_the_answer
def test_a_likely_cat_that_is_no_match_is_called_probable_and_explained(page_for, gallery):
    populate(gallery, 2)
    page = page_for(10, WARY_OF_LOOK_ALIKES)
    assert "This is probably Cat 1." in page
    assert "Cat 1 is likely. Nabi calls it a match from 98%" in page


@only_the_answer
def test_a_likely_new_cat_that_is_not_called_new_leads_to_the_comparison_first(page_for, gallery):
    populate(gallery, 2)
    page = page_for(77, SLOW_TO_SAY_NEW)
    assert re.search(r'class="primary big" data-click="compare"', page)
    assert "A new cat is likely, but" in page


def test_a_dead_cat_is_never_shown_as_nearly_certain(page_for, gallery):
    enrol(gallery, "Tom", 10, status="dead")
    page = page_for(10)
    assert "This may be one of these cats." in page
    assert "60%" in chances(page)
    assert "is likely" not in page


def test_with_no_judge_the_cosines_stand_alone(page_for, gallery):
    populate(gallery, 2)
    page = page_for(10, judge=None)
    assert chances(page) == []
    assert len(re.findall(r"cosine -?\d\.\d\d", page)) == 2
    assert "This may be one of these cats." in page


@only_the_answer
def test_a_fixed_cosine_is_said_to_decide(page_for, gallery):
    populate(gallery, 2)
    gallery.change_settings(fixed_threshold=0.5)
    assert "cosine alone decide" in page_for(10)


def test_the_first_cat_of_a_gallery_gets_no_percentage(page_for):
    assert chances(page_for(10)) == []
