"""What each kind of result shows, as blocks. A module is named after `Result.layout`."""
