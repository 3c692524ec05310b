"""The papers' own tables and studies."""
