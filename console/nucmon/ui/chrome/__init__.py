"""What stands above and below every screen."""
