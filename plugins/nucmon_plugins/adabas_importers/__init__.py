"""Importers for what Adabas prints: a mainframe session's statistics, and adamon's summary."""
