"""The operator's console: screens that read a timeline through one cursor."""
