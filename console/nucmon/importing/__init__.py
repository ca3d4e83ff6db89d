"""Import: what an importer is, and how what it reads becomes a recording."""
