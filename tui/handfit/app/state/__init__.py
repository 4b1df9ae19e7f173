"""What an explorer holds between keys: its workspace, its history, and what is on screen."""
