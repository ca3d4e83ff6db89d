"""The screens of `nucmon history`."""
