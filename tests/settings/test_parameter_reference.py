"""The manual's list of settings is the declarations'."""

from parameter_reference import PAGE, page


def test_the_reference_is_current():
    assert PAGE.read_text() == page(), "run `make reference`"
