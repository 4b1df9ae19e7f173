"""Where the tables are among a file's lines, and what their headers say."""
