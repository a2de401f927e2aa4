"""Results as text for people, as JSON, and as the contest's lines."""
