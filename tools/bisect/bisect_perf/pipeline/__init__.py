"""Joining the stages: revision → point → sample → step → report."""
