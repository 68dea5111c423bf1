import io
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from bench.decks.board import board_picture, contact_sheet
from bench.decks.deck import Card
from bench.decks.loading import load_deck, shipped_decks, write_deck
from bench.decks.pictures import read_picture
from bench.errors import UserError
from tests.scripted import CLASSIC


def saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.txt", "edge cache\nC++\n"),
        ("d.txt", "\ufeff edge   cache \r\n\r\nC++\r\n \r\n"),
        ("d.txt", '[\n "edge cache",\n "C++"\n]'),
        ("d.txt", "```text\nedge cache\nC++\n```\n"),
        ("d.json", '["edge cache", "C++"]'),
        ("d.csv", "name\nedge cache\nC++\n"),
        ("d.CSV", "My terms;\n\nNote;Name\n;edge cache\n;\n;C++\n"),
        ("d.csv", "Term\nedge cache\nC++\n"),
        ("d.txt", "name\tnote\nedge cache\t\nC++\t\n"),
    ],
)
def test_a_list_is_the_same_deck_however_it_was_saved(tmp_path, name, text):
    deck = load_deck(saved(tmp_path, name, text))
    assert [card.name for card in deck.cards] == ["edge cache", "C++"]
    assert deck.hash == load_deck(saved(tmp_path, "clean.txt", "edge cache\nC++")).hash


def test_other_columns_become_traits(tmp_path):
    text = "name,Region,Alive,aliases\ncat,Asia,YES,kitty|puss\nrock,asia,no,\n"
    cat, rock = load_deck(saved(tmp_path, "d.csv", text)).cards
    assert (cat.traits, rock.traits["region"]) == ({"region": "Asia", "alive": True}, "Asia")
    assert cat.names("french") == ("cat", "kitty", "puss")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("yes,y,No,n/a,#N/A,NA,None,-,?", [True, True, False, *[None] * 6]),
        ("1.0,0.0,nan,TRUE", [True, False, None, True]),
        ("red,none,N/A,NA,#REF!,unknown", ["red", "none", *[None] * 4]),
        ("EU,NA,n/a", ["EU", "NA", None]),
    ],
)
def test_a_cell_that_stands_for_unknown_is_no_value(tmp_path, cells, values):
    text = "name,trait\n" + "".join(f"c{n},{cell}\n" for n, cell in enumerate(cells.split(",")))
    deck = load_deck(saved(tmp_path, "d.csv", text))
    assert [card.traits.get("trait") for card in deck.cards] == values


@pytest.mark.parametrize("name", ["d.csv", "d.txt"])
@pytest.mark.parametrize("header", ["Term,Definition", "name,Definition", "Word,meaning"])
def test_a_glossary_gives_names_and_descriptions(tmp_path, name, header):
    title = "Term\n\n" if name == "d.csv" else ""
    deck = load_deck(saved(tmp_path, name, f"{title}{header}\nbond,A loan\nname,What it is called"))
    found = [(card.name, card.description, card.traits) for card in deck.cards]
    assert found == [("bond", "A loan", {}), ("name", "What it is called", {})]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d.txt", "Pelé\nMessi\n\npele\n", r"line 1.*line 4"),
        ("d.txt", "\n", "0 cards"),
        ("d.txt", "\nalone\n", r"1 card \(line 2\)"),
        ("d.txt", '["a", "b"', "not a valid JSON list"),
        ("d.csv", "apple\nterm\nb\nc\n", "header row with: name"),
        ("d.csv", "name,region\n,Asia\n", "line 2: the name is empty"),
        ("d.toml", '[[cards]]\nnmae = "a"', "unknown key 'cards.1.nmae'"),
        ("d.toml", 'cards = [{name="a", image="a.png"}, {name="b"}]', "a.png is missing"),
        ("d.toml", 'cards = [{name="a", image="../a.png"}, {name="b"}]', "in the deck's folder"),
        ("d.txt", "\n".join(map(str, range(10_001))), "from 2 to 10,000"),
        ("d.xlsx", "PK\0", "export it as CSV"),
        ("d.ODS", "PK\0", "export it as CSV"),
        ("d.docx", "PK\0", "export it as plain text"),
    ],
    ids=range(13),
)
def test_a_bad_deck_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        load_deck(saved(tmp_path, name, text))


@pytest.mark.parametrize("name", shipped_decks())
def test_a_deck_that_is_written_reads_back_the_same(tmp_path, name):
    write_deck(load_deck(name), tmp_path / name)
    assert load_deck(tmp_path / name).hash == load_deck(name).hash


@pytest.mark.parametrize("name", ["things", "celebrities"])
def test_the_open_decks_are_spread_evenly_over_regions(name):
    assert set(Counter(card.traits["region"] for card in load_deck(name).cards).values()) == {26}


def test_pictures_are_shown_upright_and_on_white(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20), "red").save(tmp_path / "phone.jpg", exif=exif)
    Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save(tmp_path / "webp.jpg", "WEBP", lossless=True)
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(tmp_path / "cmyk.jpg")
    Image.new("I;16", (8, 8), 32768).save(tmp_path / "deep.png")
    assert read_picture(tmp_path / "phone.jpg").size == (20, 40)
    assert read_picture(tmp_path / "webp.jpg").getpixel((0, 0)) == (255, 255, 255)
    assert read_picture(tmp_path / "cmyk.jpg").getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=3)
    assert read_picture(tmp_path / "deep.png").getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(("count", "columns"), [(8, 4), (23, 6), (96, 11)])
def test_each_card_of_a_board_is_in_its_place_and_flipped_ones_are_blank(tmp_path, count, columns):
    cards = [Card(f"Name{n}", tmp_path / f"{n}.png") for n in range(count)]
    for n, card in enumerate(cards):
        Image.new("RGB", (64, 64), (2 * n, 255 - 2 * n, 40)).save(card.image)
    board = np.asarray(Image.open(io.BytesIO(board_picture(cards, cards[1:]).jpeg())))
    centres = [board[160 * (n // columns) + 60, 128 * (n % columns) + 64] for n in range(count)]
    expected = [(0x59, 0x63, 0x6F)] + [(2 * n, 255 - 2 * n, 40) for n in range(1, count)]
    assert np.abs(np.array(centres, int) - expected).max() <= 4


def test_a_boards_digest_follows_its_content():
    cards = CLASSIC.cards
    same = load_deck("classic").cards
    assert board_picture(cards, cards) == board_picture(same, same)
    assert board_picture(cards, cards) != board_picture(cards[::-1], cards)
    assert board_picture(cards, cards).jpeg() == contact_sheet(cards)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,description\na,x\nb,y\nc,"open\nd,z\ne,w\n', "quote after line 3"),
        (
            "Field,Explanation\nAge,How old\nName,What one is called\nJob,Work\nTown,Home\n",
            "header",
        ),
    ],
)
def test_a_table_that_would_lose_rows_is_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load_deck(saved(tmp_path, "deck.csv", text))


def test_a_markdown_table_has_no_card_for_its_rule_and_y_is_yes_beside_maybe(tmp_path):
    text = "| Name | Alive |\n|:---|---:|\n| a | y |\n| b | yes |\n| c | maybe |\n| d | #DIV/0! |\n"
    cards = load_deck(saved(tmp_path, "deck.csv", text)).cards
    assert [card.name for card in cards] == ["a", "b", "c", "d"]
    assert cards[0].traits == cards[1].traits != cards[2].traits and not cards[3].traits


def test_a_file_of_keys_is_no_deck_under_any_name(tmp_path):
    keys = saved(tmp_path, ".env", "A=1\nB=2\n")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/terms.txt").symlink_to(saved(tmp_path, "diary.txt", "one\ntwo\n"))
    (tmp_path / "beside.txt").symlink_to(keys)
    for path in (keys, tmp_path / "beside.txt", tmp_path / "theirs/terms.txt"):
        with pytest.raises(UserError, match=r"file of keys|link out"):
            load_deck(path)
