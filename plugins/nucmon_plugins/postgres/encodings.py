"""Turns the server's bytes into text."""

import codecs


def decoded(raw: bytes, encoding: str) -> str:
    """Decodes bytes, given PostgreSQL's name of their encoding. Invalid ones become U+FFFD."""
    try:
        codec = codecs.lookup(encoding.replace("WIN", "cp").replace("KOI8", "koi8_")).name
    except LookupError:  # SQL_ASCII declares no encoding, and Python lacks EUC_TW and MULE_INTERNAL
        codec = "utf-8"
    return raw.decode(codec, "replace")
