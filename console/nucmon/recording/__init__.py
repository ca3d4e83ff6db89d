"""Runs on disk: the DuckDB format, its writer and its reader."""
