"""Runs without a screen or a recording, singly or many at a time: settings in, figures out."""
