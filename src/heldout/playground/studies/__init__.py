"""The studies behind "Run a table": where they are kept, and the work done on them."""
