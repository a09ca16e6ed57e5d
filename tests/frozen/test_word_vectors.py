import pytest

from witcap.errors import WitcapError
from witcap.frozen import catalogue
from witcap.frozen.word_vectors import load_word_vectors


def test_gensims_download_is_asked_for_by_name(monkeypatch, capsys):
    monkeypatch.setenv("GENSIM_DATA_DIR", "gensim-data")
    monkeypatch.setattr(
        "gensim.downloader.load", lambda name: print("progress") or f"vectors of {name}"
    )
    assert load_word_vectors(catalogue.GLOVE) == "vectors of glove-wiki-gigaword-100"
    assert capsys.readouterr().out == ""


def test_a_bad_checksum_is_a_clear_error(monkeypatch):
    def load(name):
        raise Exception("Checksum comparison failed, try again")

    monkeypatch.setenv("GENSIM_DATA_DIR", "gensim-data")
    monkeypatch.setattr("gensim.downloader.load", load)
    with pytest.raises(WitcapError, match=r"Checksum.*--vectors"):
        load_word_vectors(catalogue.GLOVE)
