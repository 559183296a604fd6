"""Files and callers' frames as typed tables, and tables as files."""
