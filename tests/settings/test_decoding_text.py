"""Files that are hard on encoding detection: very short, padded, cut off or very long."""

import pytest

from nucmon.formats.decoding import read_lines

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp037"]


def lines_of(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    return list(read_lines(tmp_path / "file", "deck", 1 << 20))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("padding", [b"", bytes(200)], ids=["plain", "padded"])
@pytest.mark.parametrize("text", ["seed=1", "ADARUN NT=8\n", "* GRÖßE\nADARUN NT=8\n"])
def test_a_short_file(tmp_path, text, padding, encoding):
    lines = lines_of(tmp_path, text.encode(encoding) + padding)
    assert [line for line in lines if line] == text.splitlines()


UNLIKE_PROSE = {
    "a lone euro sign": "* €\n",
    "rules": ("-" * 70 + "\n" + "=" * 70 + "\n") * 5,
    "escape codes": "\x1b[0m\x1b[1;32m\x1b[K\n" * 20,
    "five bytes": "a=1\r\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", UNLIKE_PROSE.values(), ids=UNLIKE_PROSE)
def test_text_that_is_unlike_prose(tmp_path, text, encoding):
    assert lines_of(tmp_path, text.encode(encoding)) == text.splitlines()


@pytest.mark.parametrize("line", ["│ NT │ 8 │", "─" * 60])
def test_box_drawing_on_every_line(tmp_path, line):
    assert lines_of(tmp_path, f"{line}\n".encode() * 40) == [line] * 40


@pytest.mark.parametrize("text", ["* 5 €\n", "* réglé à l\N{RIGHT SINGLE QUOTATION MARK}été\n"])
def test_the_characters_that_windows_1252_adds_to_latin_1(tmp_path, text):
    assert lines_of(tmp_path, text.encode("cp1252")) == text.splitlines()


def test_a_byte_order_mark_holds_in_spite_of_a_stray_byte(tmp_path):
    assert lines_of(tmp_path, b"\xef\xbb\xbfADARUN NT=8\n* \xfc\n") == ["ADARUN NT=8", "* \ufffd"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("cards", [1, 30])
def test_a_file_that_is_cut_inside_a_character(tmp_path, encoding, cards):
    content = ("ADARUN NT=8\n" * cards).encode(encoding)[:-1]
    assert lines_of(tmp_path, content) == ["ADARUN NT=8"] * cards


@pytest.mark.parametrize("before", [65_535, 70_000], ids=["across two reads", "in a later read"])
def test_utf_8_after_a_long_start_in_ascii(tmp_path, before):
    text = ("ADARUN NT=8\n" * 6000)[:before] + "ü\n"
    assert lines_of(tmp_path, text.encode()) == text.splitlines()
