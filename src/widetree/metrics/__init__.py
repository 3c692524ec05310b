"""Each metric as an object, and the registry of them."""
