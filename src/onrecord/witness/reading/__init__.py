"""From a user's raw turns to requirements, each with its exact quote."""
