"""Files and frames in, and what a table shows by itself."""
