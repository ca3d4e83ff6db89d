"""Reading and writing text: encodings, TOML, quantities, passwords and error suggestions."""
