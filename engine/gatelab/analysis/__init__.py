"""What can be said about a snapshot: its verdict, why it is stuck, proofs, checks and working."""
