"""Which columns are personal, and keeping their values out of prompts, caches and files."""
