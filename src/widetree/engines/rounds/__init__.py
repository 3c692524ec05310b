"""The engines that merge in rounds, with the matrix of only a few clusters."""
