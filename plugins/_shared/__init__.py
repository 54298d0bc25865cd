"""What several families of plugins have in common."""
