"""Real values from the warehouse: reading, keeping, searching and showing them."""
