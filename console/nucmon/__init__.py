"""A terminal console for watching and tuning a database engine of the Adabas kind."""
