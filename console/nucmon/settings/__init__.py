"""Settings of any source: how they are declared, typed and shown."""
