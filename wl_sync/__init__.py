"""A replicated store of short texts in one file."""
