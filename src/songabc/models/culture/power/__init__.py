"""Before the field season: what samples of several sizes would show."""
