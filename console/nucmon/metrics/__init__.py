"""What is measured: the tables of a sample, and the figures derived from two samples."""
