"""Importers for what a mainframe nucleus prints: its session statistics and operator replies."""
