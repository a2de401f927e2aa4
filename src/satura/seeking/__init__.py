"""`satura search`: what is sought, by which method, and how the methods compare."""
