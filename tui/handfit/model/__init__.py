"""Text to Models."""
