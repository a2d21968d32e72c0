"""How Δχ² varies from one experiment to the next."""
