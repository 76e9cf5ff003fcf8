"""What `handrail new` and `handrail tools` do."""
