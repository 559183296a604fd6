"""What every layer shares: estimates, results, errors and wording."""
