"""Write, read and resume a run's folder."""
