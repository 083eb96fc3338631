"""What the app keeps besides the experiments: the run, the lesson, and what each screen is looking at."""
