"""Importers for what Adabas on Linux, Unix and Windows prints."""
