"""The built-in feature types, registered like anyone else's."""
