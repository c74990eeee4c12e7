"""A box's ways out: the proxy and the hosts that it allows."""
