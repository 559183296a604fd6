"""The command line, a thin command a verb."""
