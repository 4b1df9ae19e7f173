"""Workspaces on disk: files that the user saves, and recovery copies that handfit keeps."""
