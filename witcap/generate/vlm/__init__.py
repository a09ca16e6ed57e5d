"""Generators that ask a vision-language model, on this computer or at a server."""
