"""Which columns are personal, and keeping their values out of whatever travels."""
