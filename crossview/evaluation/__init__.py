"""The paper's experiments on a folder of pairs, with no service."""
