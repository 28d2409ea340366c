"""Everything that asks a model: extraction, tidy and review. docs/extraction.md describes them."""
