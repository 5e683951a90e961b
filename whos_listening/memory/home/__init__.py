"""The files of a Hermes home, other than the database."""
