"""Each kind of requirement, compared with the two trees."""
