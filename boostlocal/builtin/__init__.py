"""The plugins that ship in the core, registered like anyone else's."""
