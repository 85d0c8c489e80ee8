"""Scores against gold annotation. Nothing here knows a model."""
