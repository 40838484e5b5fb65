"""Signal processing: from samples to frames, pitch and formants."""
