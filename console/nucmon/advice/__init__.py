"""The released name of nucmon.diagnosis, which advice plugins import."""
