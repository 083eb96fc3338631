"""What a network does, as geometry. The app draws these pictures in characters, and the figures in ink."""
