"""The two generators of Aras et al., as published."""
