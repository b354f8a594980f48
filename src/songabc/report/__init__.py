"""Pages, figures and tables of those numbers."""
