"""What the lessons compute. `by_hand` imports torch, and `trained` holds the stages."""
