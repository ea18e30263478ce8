"""Runs as a whole, from src/pipeline: specs, analyses, pipes, storage, replay and resuming."""
