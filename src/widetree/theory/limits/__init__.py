"""What happens as the dimension grows."""
