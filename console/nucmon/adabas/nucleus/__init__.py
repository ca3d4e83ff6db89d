"""The settings of nucmon's own engine, the rules between them, and values derived from them."""
