"""The engine as a database for a Python program: Database, File and User."""
