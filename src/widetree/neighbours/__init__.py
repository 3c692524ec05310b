"""Each sample's or cluster's nearest neighbours."""
