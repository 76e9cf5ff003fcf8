"""The checks on a model's reply. Each gives a verdict, and writes nothing."""
