"""The CeRAI track: its cases, its life cycle, and the gateway between it and the broker."""
