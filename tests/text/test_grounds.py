import pytest

from witcap.figure import Context
from witcap.text.grounds import Grounds

TEXT = "The poet Ana Belu was born in Kalo. Her brother played at the Vesu Festival in 1912."
GROUNDS = Grounds(
    Context("Poetry", section_text=TEXT, file_name="Ana_Belu_1920.jpg"),
    lambda word: word == "Portrait",
)


@pytest.mark.parametrize(
    ("caption", "borrowed", "invented", "splices"),
    [
        ("Portrait of Ana Belu in 1920", [], [], 0),
        ("The poet Ana Belu", [], [], 0),
        ("Ana Belu at the Vesu Festival", ["vesu", "festival"], [], 1),
        ("Ana Belu, a poetry", [], [], 1),
        ("Ana Belu in 1912", ["1912"], [], 1),
        ("Ana Belu singing", [], ["singing"], 1),
    ],
)
def test_what_a_caption_adds_to_the_record_is_traced(caption, borrowed, invented, splices):
    assert GROUNDS.borrowed_names(caption) == borrowed
    assert GROUNDS.invented_words(caption) == invented
    assert GROUNDS.splices(caption) == splices


def test_a_decimal_in_the_file_name_isnt_borrowed():
    grounds = Grounds(Context(file_name="Android_6.0_screen.png"), lambda word: False)
    assert grounds.borrowed_names("Android 6.0 and 7.1") == ["7.1"]
