"""The simulations behind the claims in the docs. Run them with `python -m validation`."""
