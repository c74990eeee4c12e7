"""Scores on labelled cases. Each module takes the path of its cases as an argument."""
