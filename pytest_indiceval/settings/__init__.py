"""What the user asked for: options, presets and `.env`."""
