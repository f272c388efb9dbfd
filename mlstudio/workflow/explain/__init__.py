"""The working of models: what the Explain pages show."""
