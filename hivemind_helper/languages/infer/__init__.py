"""Which lines use a key, by inferring the types of what they name, in any language."""
