"""Text in and out: decoding, TOML, numbers for people, hidden passwords and suggestions."""
