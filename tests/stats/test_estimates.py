"""The estimates that studies share, against values worked out by hand."""

import math

import pytest

from claimlock.estimates import lowest, mean_of, share_of
from claimlock.evidence.findings import Estimate


def test_a_mean_leaves_out_units_with_no_value():
    options = {"resamples": 200, "rng": 0, "if_none": "nobody"}
    assert mean_of([2, math.nan, 2], **options) == Estimate(value=2.0, ci=(2, 2))
    assert mean_of([math.nan], **options) == Estimate(value=None, note="nobody")


def test_a_share_has_wilsons_interval():
    """Newcombe (1998), Statistics in Medicine 17, example 1."""
    assert share_of(81, 263).ci == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_the_lowest_is_known_only_as_far_as_all_are():
    wide, narrow = Estimate(value=3.0, ci=(0, 6)), Estimate(value=2.0, ci=(1, 3))
    unknown = Estimate(value=None, note="flat")
    assert lowest([wide, narrow]) == Estimate(value=2.0, ci=(0, 3))
    assert lowest([wide, Estimate(value=4.0)]) == Estimate(value=3.0)
    assert lowest([wide, unknown]) == unknown
