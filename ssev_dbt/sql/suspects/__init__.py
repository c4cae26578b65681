"""One pass a module. Each finds a kind of likely mistake, and the probe that settles it."""
