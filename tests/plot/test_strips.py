import numpy as np
import pytest

from widetree._runtime.errors import InputError
from widetree.plot import palette
from widetree.plot.strips import strips_for

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def strip_of(values):
    (strip,) = strips_for({"heading": values}, len(values))
    return strip


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize("colours", [palette.CLUSTERS, palette.CATEGORIES])
def test_the_first_twelve_colours_differ_for_colour_blind_readers(colours, vision):
    linear = (palette.channels(colours[:12]) / 255) ** 2.2
    seen = 255 * np.clip(linear @ np.transpose(VISION[vision]), 0, 1) ** (1 / 2.2)
    apart = np.linalg.norm(seen[:, None] - seen, axis=-1)[np.triu_indices(12, 1)]
    assert apart.min() > 25
    assert len(set(colours)) == len(colours)


def test_categories_sort_as_people_expect_and_blanks_come_last():
    strip = strip_of(["day 10", "", "day 2", "NA", "day 2"])
    assert strip.key.names == ("day 2", "day 10", "NA", "unknown")
    assert strip.codes.tolist() == [1, 3, 0, 2, 0]


def test_measurements_get_a_ramp_and_a_few_whole_numbers_do_not():
    strip = strip_of(["0.5", "NA", "2.5", "1.5", ""])
    assert strip.key.limits == (0.5, 2.5)
    assert strip.codes.tolist() == [0, palette.MISSING, 254, 127, palette.MISSING]
    assert strip_of([3, 1, 3, 2]).key.names == ("1", "2", "3")
    assert strip_of(np.array([0.1, np.nan, 7.0])).key.limits == (0.1, 7.0)


def test_rare_categories_beyond_the_palette_share_one_colour():
    strip = strip_of([f"c{i}" for i in range(30)] + [f"c{i}" for i in range(24)] * 3)
    assert strip.key.names == (*(f"c{i}" for i in range(24)), "other")
    assert set(strip.codes[24:30]) == {24}


def test_strips_do_not_share_colours():
    first, second = strips_for({"a": list("xyz"), "b": list("pqq")}, 3)
    assert not set(first.key.colours) & set(second.key.colours)


def test_identifiers_and_surplus_annotations_are_left_out():
    annotations = {"id": [f"GSM{i}" for i in range(50)], "same": ["human"] * 50}
    annotations |= {f"factor {i}": ["a", "b"] * 25 for i in range(12)}
    headings = [strip.key.heading for strip in strips_for(annotations, 50)]
    assert headings == [f"factor {i}" for i in range(8)]


@pytest.mark.parametrize("annotations", [{"short": ["a"]}, ["a", "b"]])
def test_bad_annotations_are_refused(annotations):
    with pytest.raises(InputError, match="annotation"):
        strips_for(annotations, 2)
