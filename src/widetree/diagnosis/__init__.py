"""Whether a tree is an artefact of unequal noise."""
