"""Intervals, paired tests, thresholds and the Fairness Index, as pure functions."""
