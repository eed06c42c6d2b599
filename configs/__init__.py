"""The configs, installed as `spacy_bsabcn.configs` for the command line."""
