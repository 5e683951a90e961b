"""Memory for Hermes Agent that knows who is listening."""
