"""The header and the footer, which surround every screen."""
