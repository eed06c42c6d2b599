"""Pure PyTorch layers. Sequences lie end to end in one matrix, with no padding."""
