"""From Docs to character vectors."""
