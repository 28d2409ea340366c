"""Everything that asks a model: extraction, tidy and review. docs/internals/extraction.md describes them."""
