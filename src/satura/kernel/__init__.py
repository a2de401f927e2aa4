"""The compiled inner loops. They take plain arrays and hold no policy."""
