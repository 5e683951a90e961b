"""Words, for search: cutting text into terms, and knowing two forms of one word.

A memory's terms depend on its text alone. Languages and stemmers come in only when a query is read, so
installing or removing snowballstemmer never outdates an index.
"""
