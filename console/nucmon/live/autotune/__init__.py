"""AUTOTUNE, which changes the settings of a live run one at a time."""
