"""The explorer. A key runs a command, which makes a new Workspace, which a view draws on a canvas.

Only terminal/ knows Textual. The rest is synchronous, so keys typed ahead on a slow link keep their order.
"""
