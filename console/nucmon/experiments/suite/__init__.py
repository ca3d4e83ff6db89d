"""nucmon test: scenarios as a test suite, judged on repeats and against a baseline."""
