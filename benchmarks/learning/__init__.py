"""What the benchmarks of the learned models share."""
