"""Arguments to a Workspace, and on to the explorer or a report."""
