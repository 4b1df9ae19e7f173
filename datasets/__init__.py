"""The bundled tables. catalogue.toml gives each one's columns, source and terms."""
