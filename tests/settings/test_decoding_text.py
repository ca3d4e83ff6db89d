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


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_file_that_is_cut_inside_a_character(tmp_path, encoding):
    content = ("ADARUN NT=8\n" * 30).encode(encoding)[:-1]
    assert lines_of(tmp_path, content) == ["ADARUN NT=8"] * 30


@pytest.mark.parametrize("before", [65_535, 70_000], ids=["across two reads", "in a later read"])
def test_utf_8_after_a_long_start_in_ascii(tmp_path, before):
    text = ("ADARUN NT=8\n" * 6000)[:before] + "ü\n"
    assert lines_of(tmp_path, text.encode()) == text.splitlines()
