"""The Chinese restaurant franchise."""
