"""Samples as pictures of bounded size, for notebooks and for the report."""
