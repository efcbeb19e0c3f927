"""`make bench`: the product's speed, each figure beside its peer's from the same run."""
