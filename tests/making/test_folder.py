import pytest

from bench.decks.deck import Card, Deck
from bench.errors import Failure, UserError
from bench.making.folder import drafts_in, save_deck

DECK = Deck("two", "terms", (Card("anode"), Card("cathode")))


def make(out, deck=DECK):
    with drafts_in(out):
        return save_deck(deck, out)


def test_a_deck_is_never_overwritten(tmp_path):
    make(tmp_path)
    before = (tmp_path / "deck.toml").read_bytes()
    with pytest.raises(UserError, match="already holds a deck"):
        make(tmp_path, Deck("other", "terms", (Card("a"), Card("b"))))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        make(tmp_path)
    with pytest.raises(UserError, match="Choose another --out"):
        make(tmp_path / "notes.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_second_command_on_the_same_folder_is_refused(tmp_path):
    with drafts_in(tmp_path), pytest.raises(UserError, match="Another command"):
        make(tmp_path)


def test_drafts_outlive_an_interruption(tmp_path):
    with pytest.raises(KeyboardInterrupt), drafts_in(tmp_path) as drafts:
        (drafts / "first.jpg").write_text("painted")
        raise KeyboardInterrupt
    with drafts_in(tmp_path) as drafts:
        assert (drafts / "first.jpg").read_text() == "painted"


def test_a_full_disk_is_a_failure_and_leaves_no_empty_folder(tmp_path):
    with pytest.raises(Failure, match="No space"), drafts_in(tmp_path / "deck"):
        raise OSError(28, "No space left on device")
    assert not (tmp_path / "deck").exists()


def test_provenance_is_written_without_its_nulls(tmp_path):
    provenance = {"judges": [{"source": "m", "revision": None}]}
    deck = make(tmp_path, Deck("two", "terms", DECK.cards, provenance=provenance))
    assert deck.provenance == {"judges": [{"source": "m"}]}
