"""The engines that merge one pair of clusters at a time."""
