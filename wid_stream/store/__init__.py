"""What outlasts a process: writers and their ink in the registry, and live ink in the journal."""
