"""The equations. Read them in this order: activations, layered, losses, optimizers, cells."""
