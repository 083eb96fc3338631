"""One epoch, worked term by term: for the Explain screen, `gatelab explain` and checking homework."""
