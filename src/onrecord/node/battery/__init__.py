"""A node's part in a battery: stage a scenario on a scratch hub, let the subject act, and keep what it did."""
