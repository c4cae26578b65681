"""What a query's tree says: its sources, blocks, keys and order."""
