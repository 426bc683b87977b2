"""The clients that ask models."""
