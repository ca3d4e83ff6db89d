"""The embedded engine, as a source for the console and as a database for programs."""
