"""Training, evaluation and simulated writers. The daemon never imports this."""
