"""The workflow and its ledger: the only way to sealed test rows."""
