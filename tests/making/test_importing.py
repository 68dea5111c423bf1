import pytest
from PIL import Image

from bench.errors import UserError
from bench.making.importing import imported_deck

NAMES = ["Ana", "Bo", "Chen", "Dev", "Eli", "Femi", "Gita", "Zoë"]


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number, name in enumerate(NAMES):
        Image.new("RGB", (40, 50), (30 * number, 90, 0)).save(folder / f"{name}.jpg")
    return folder


def imported(photos, table=None):
    traits = None
    if table:
        (traits := photos / "traits.csv").write_text(table)
    return imported_deck(photos, photos.parent / "deck", traits)


def stored(photos, name):
    return Image.open(next(card.image for card in imported(photos).cards if card.name == name))


def test_cards_are_named_by_their_files(photos, capsys):
    (photos / "Ana.jpg").rename(photos / "Ana_Mari\u0301a.JPG")
    (photos / "._Bo.jpg").write_text("macOS metadata")
    (photos / "notes.txt").write_text("not a picture")
    assert [card.name for card in imported(photos).cards] == ["Ana María", *NAMES[1:]]
    assert "left out: notes.txt." in capsys.readouterr().err


def test_a_phone_photo_is_stored_upright_shrunk_and_without_its_metadata(photos):
    sideways = Image.new("RGB", (2000, 1000), "blue")
    sideways.paste("red", (0, 0, 1000, 1000))
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "private"
    sideways.save(photos / "Ana.jpg", exif=exif, comment="private", xmp=b"private")
    picture = stored(photos, "Ana")
    assert picture.size == (256, 512)
    assert picture.getpixel((128, 20)) == pytest.approx((255, 0, 0), abs=5)
    assert not any(b"private" in file.read_bytes() for file in (photos.parent / "deck").iterdir())


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "seen"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("RGB", (0, 0, 255), "WEBP", (0, 0, 255)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
    ],
)
def test_any_picture_named_jpg_is_shown_in_its_colours_on_white(photos, mode, colour, kind, seen):
    Image.new(mode, (40, 50), colour).save(photos / "Ana.jpg", kind)
    assert stored(photos, "Ana").getpixel((20, 20)) == pytest.approx(seen, abs=5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("text"), "Ana.jpg is not a picture"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "Ana.jpg cannot be read"),
        (lambda path: Image.new("1", (12000, 12000)).save(path, "PNG"), "Ana.jpg has more than"),
        (lambda path: path.rename(path.with_suffix(".HEIC")), "Ana.HEIC is in HEIC"),
        (lambda path: path.rename(path.with_name("zoe.png")), "zoe.png.*same name"),
        (lambda path: path.rename(path.with_name("\x1b[2J.jpg")), "cannot be shown"),
        (lambda path: path.unlink(), "8 to 96 cards.* 7 pictures"),
    ],
)
def test_a_bad_picture_is_refused_by_name_and_nothing_is_written(photos, spoil, message):
    spoil(photos / "Ana.jpg")
    with pytest.raises(UserError, match=message):
        imported(photos)
    assert not (photos.parent / "deck").exists()


def test_traits_find_their_pictures_and_an_empty_cell_is_unknown(photos, capsys):
    deck = imported(photos, "Name;Glasses;Hair\nana.jpg;yes;red\nZOE;no;\nEli;n/a;N/A\n")
    traits = {card.name: card.traits for card in deck.cards if card.traits}
    assert traits == {"Ana": {"glasses": True, "hair": "red"}, "Zoë": {"glasses": False}}
    assert "no line for: Bo, Chen" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("header", "cells", "question"),
    [
        ("Glasses", "yes no", "Is this person wearing glasses?"),
        ("hat?", "1 0", "Is this person wearing a hat?"),
        ("has_beard", "TRUE FALSE", "Does this person have a beard?"),
        ("smile", "y n", "Is this person smiling?"),
        ("long hair", "yes no", "Does this person have long hair?"),
        ("is asleep", "yes no", "Is this person asleep?"),
        ("goth", "yes no", 'Does "goth" describe this person?'),
        ("Is there a dog in the picture?", "yes no", "Is there a dog in the picture?"),
        ("Hair colour", "red black", "Does this person have {} hair?"),
        ("shirt", "red black", "Is this person's shirt {}?"),
        ("Is the wall {}?", "red black", "Is the wall {}?"),
        ("age", "31 n/a", None),
    ],
)
def test_a_column_gets_a_sensible_question(photos, header, cells, question):
    deck = imported(photos, "name,{}\nAna,{}\nBo,{}\n".format(header, *cells.split()))
    assert deck.questions.get(header.casefold()) == question


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,hat\nAna,yes\nAnna,no\n", "line 3: no picture is named 'Anna'"),
        ("name,hat\nAna,yes\nana,no\n", "lines 2 and 3"),
        ("name,hat\nAna,yes\nBo,maybe\n", "Bo has 'maybe'"),
        ("name,Is it a dog?\nAna,big\nBo,small\n", "Ana has 'big'"),
        ("name,hair\nAna,red\nBo,na\n", "'na' for Bo"),
        ("name,hair\nAna,red\nBo,red.\n", "both 'red' and 'red.'"),
        ("who,hat\nAna,yes\n", "header row with: name"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(photos, table, message):
    with pytest.raises(UserError, match=message):
        imported(photos, table)


def test_a_board_column_divides_more_pictures_than_one_board_takes(tmp_path):
    (folder := tmp_path / "many").mkdir()
    for n in range(100):
        Image.new("RGB", (8, 8), (n, 0, 0)).save(folder / f"card {n}.png")
    table = tmp_path / "boards.csv"
    with pytest.raises(UserError, match=r"100 pictures\. A `board` column"):
        imported_deck(folder, tmp_path / "deck")
    table.write_text("name,board\n" + "".join(f"card {n},{n % 20}\n" for n in range(100)))
    with pytest.raises(UserError, match="each of these has 5"):
        imported_deck(folder, tmp_path / "deck", table)
    table.write_text("name,board\n" + "".join(f"card {n},{n % 2}\n" for n in range(100)))
    deck = imported_deck(folder, tmp_path / "deck", table)
    assert (list(deck.boards), deck.board_size, deck.questions) == (["0", "1"], 50, {})
