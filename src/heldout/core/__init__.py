"""What every layer shares: estimates, findings, results, errors and wording."""
