"""What a table holds: its target and task, its roles, ids, copies and parts."""
