"""An assistant's save, from draft to memory. Start at `save`."""
