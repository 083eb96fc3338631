"""The equations. Read them in this order: activations, layer, layered, losses, optimizers, cells."""
