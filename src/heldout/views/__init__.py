"""Text, charts and HTML for results."""
