import pytest

from witcap.check.style import style_of


def rules(caption, alt_text="", file_name="Kalo_church_DSC0142.jpg"):
    return [finding.rule for finding in style_of(caption, alt_text, file_name, "en")]


@pytest.mark.parametrize(
    ("caption", "rule"),
    [
        ("Kalo church.jpg", "file-name"),
        ("Kalo church DSC0142", "file-name"),
        ("Add caption here", "placeholder"),
        ("220px", "placeholder"),
        ("The church (photo by Ana Belu)", "credit"),
        ("The church © Ana Belu", "credit"),
        ("The church in Kalo.", "full-stop"),
        ("The church is the oldest in Kalo", "full-stop"),
        ("The church" + " and the tower" * 20, "length"),
    ],
)
def test_each_fault_is_found(caption, rule):
    assert rules(caption) == [rule]


@pytest.mark.parametrize(
    "caption",
    [
        "The church in Kalo",
        "The church is the oldest in Kalo.",
        "The church, which was built in 1914",
        "Belu scores against Vesu.",
        "The church in Washington, D.C.",
        "A painting by Ana Belu",
    ],
)
def test_good_captions_pass(caption):
    assert rules(caption) == []


def test_a_file_name_that_reads_as_a_caption_may_be_one():
    assert rules("Ray Charles in 1968", file_name="Ray_Charles_in_1968.jpg") == []


def test_alt_text_that_repeats_the_caption():
    assert rules("The church in Kalo", "the church in Kalo.") == ["alt-text"]
    assert rules("The church in Kalo", "A white building with a spire") == []
