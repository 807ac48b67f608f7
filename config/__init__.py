"""From typed flags to a checked configuration: parsing, layers of defaults, and validation."""
