"""What several passes need to know about a module."""
