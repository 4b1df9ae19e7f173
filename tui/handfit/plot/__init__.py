"""Results to character cells. plotext lives here."""
