"""Lines of coloured text, and the plots and maps that are made of them."""
