"""An LSTM with attention, which copies from the context."""
