"""Benchmarks. Each module offers `rows(scratch)`; `python -m bench [NAME…]` prints them."""
