"""What the screens read: a cursor on the timeline, and the run as it stood there."""
