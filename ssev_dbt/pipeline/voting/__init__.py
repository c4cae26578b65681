"""The vote: grouping candidates, counting them, the weights, and a person's pick."""
