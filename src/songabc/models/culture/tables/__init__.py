"""Reading tables of repertoires."""
