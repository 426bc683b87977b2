"""An audit apart from pytest: what it will ask, and what it concludes."""
