"""What a change of settings would do to a run that was recorded or imported."""
