"""The command line: editing, completion and the commands of the console itself."""
