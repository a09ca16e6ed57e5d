"""Caption generators behind one interface, and their decoding."""
