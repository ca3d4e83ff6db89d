"""What every Textual application of nucmon needs to run on a real terminal."""
