"""Ports a query between dialects with its meaning kept. Repair and `translate` share it."""
