"""From bytes to rows: packing, encoding, and a reader for each file format."""
