"""Finding the memory that a text repeats."""
