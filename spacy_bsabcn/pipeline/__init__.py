"""The spaCy tokenizer, component and scorer."""
