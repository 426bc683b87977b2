"""Audit a model or chatbot for use in India, in its languages, with pytest."""
