"""Reading predictions and errors: compare, diagnose and sweep."""
