"""Changes a file that exists, as little as will do. For `edit`, `fix` and `--revise`."""
