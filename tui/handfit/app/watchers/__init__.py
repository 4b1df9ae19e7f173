"""What goes on without a key. Each runs before a frame is drawn, and may change the session."""
