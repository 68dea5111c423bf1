import pytest
from PIL import Image

from bench.errors import UserError
from bench.making.documents import reading
from bench.making.documents.reading import find_documents, read_documents

SENTENCE = "The anode is coated with graphite, and then it is dried and pressed between rollers."
ARTICLE = " ".join([SENTENCE] * 4)
LOCK = f"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O <{'ab' * 32}>/U <{'cd' * 32}>>> /ID [<01><01>]"


def pdf(text, trailer=""):
    stream = f"BT /F 8 Tf 20 700 Td ({text}) Tj ET"
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids [3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox [0 0 612 792]/Contents 4 0 R
/Resources <</Font <</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(stream)}>> stream
{stream}
endstream endobj
trailer <</Root 1 0 R {trailer}>>
%%EOF"""


def read(*paths):
    documents = read_documents(find_documents(paths))
    return {page.source: page.text for document in documents for page in document.pages}


def test_every_format_gives_its_text_and_a_relative_source(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "a.PDF").write_text(pdf(SENTENCE))
    (tmp_path / "b.html").write_text(
        "<html><body><nav><a href='/'>Home</a></nav><script>track()</script>"
        f"<article><p>{ARTICLE}</p></article></body></html>"
    )
    (tmp_path / "more" / "c.md").write_text("\ufeff" + SENTENCE.replace(", ", ",\r\n"))
    (tmp_path / ".hidden.txt").write_text("left out")
    (tmp_path / "style.css").write_text("left out")
    texts = {"a.PDF, page 1": SENTENCE, "b.html": ARTICLE, "more/c.md": SENTENCE}
    assert read(tmp_path, tmp_path / "b.html") == texts


def test_unreadable_documents_are_named_and_skipped_with_the_reason(tmp_path, capsys):
    (tmp_path / "good.txt").write_text(SENTENCE)
    (tmp_path / "locked.pdf").write_text(pdf(SENTENCE, LOCK))
    (tmp_path / "torn.pdf").write_text("%PDF-1.4")
    (tmp_path / "wide.txt").write_text(SENTENCE, encoding="utf-16")
    Image.new("RGB", (50, 50)).save(tmp_path / "scan.pdf")
    assert list(read(tmp_path)) == ["good.txt"]
    warnings = capsys.readouterr().err
    assert "locked.pdf. It needs a password" in warnings
    assert "scan.pdf. It has no text. If it is a scan" in warnings
    assert "torn.pdf. It is damaged" in warnings
    assert "wide.txt is not UTF-8" in warnings


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.pdf", "no file or folder"),
        ("report.docx", "Convert it"),
        ("empty", "Found no documents"),
        ("blank.txt", "None of the documents"),
    ],
)
def test_having_nothing_to_read_is_refused(tmp_path, name, message):
    (tmp_path / "report.docx").touch()
    (tmp_path / "blank.txt").touch()
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)


def test_too_much_text_is_refused_and_not_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 100)
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(SENTENCE)
    with pytest.raises(UserError, match=r"With b\.txt.*limit of 100 characters"):
        read(tmp_path)
