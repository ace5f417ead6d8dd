"""Sessions, turns and decisions. No I/O and no clock: the same events give the same verdicts."""
