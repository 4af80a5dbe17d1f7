"""Studies: each variant of a config run with each seed, and statistics that compare them."""
