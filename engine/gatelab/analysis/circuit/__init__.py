"""Any expression as a circuit of gates, with values going forward and gradients coming back."""
