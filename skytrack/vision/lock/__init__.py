"""The lock on the one subject: holding it, losing it and finding it again."""
