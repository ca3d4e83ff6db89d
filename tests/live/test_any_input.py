"""Whatever is typed or read gives a result or a refusal."""

import pytest
from fuzzing import GOOD, deck, failures, scenario


@pytest.mark.parametrize("parser", GOOD, ids=lambda parser: parser.__name__)
def test_a_mutated_input_gives_a_result_or_a_refusal(parser, tmp_path):
    cases = 40 if parser in (deck, scenario) else 200
    assert not list(failures(parser, cases, 0, tmp_path))
