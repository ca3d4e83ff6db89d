"""Whatever is typed or read gives a result or a refusal."""

import pytest
from fuzzing import GOOD, deck, failures, scenario

from nucmon.errors import InputError


@pytest.mark.parametrize("parser", GOOD, ids=lambda parser: parser.__name__)
def test_a_mutated_input_gives_a_result_or_a_refusal(parser, tmp_path):
    cases = 40 if parser in (deck, scenario) else 200
    assert not list(failures(parser, cases, 0, tmp_path))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[settings]\n" + "a." * 100_000 + "a = 1", ":2: a key can have 32 parts"),
        ("duration = " + "{a = " * 100 + "1" + "}" * 100, ":1: tables and lists can be nested"),
        ("[settings]\nNT = 0x" + "f" * 9000, ":1: a number here is too large"),
    ],
    ids=["key", "nesting", "number"],
)
def test_toml_that_is_valid_but_absurd_is_refused(text, words, tmp_path):
    (path := tmp_path / "absurd.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        scenario(path)
