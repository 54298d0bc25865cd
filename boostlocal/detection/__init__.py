"""From an image to boxes: pyramid, scan and merging."""
