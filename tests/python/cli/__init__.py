"""The command itself: options, help, terminal output, tuning and benchmarks."""
