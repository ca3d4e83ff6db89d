"""Sample scenarios, and the recordings made from them."""
