"""The boostlocal command."""
