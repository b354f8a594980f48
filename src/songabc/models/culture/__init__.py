"""Cultural evolution of song in a population (Lachlan et al. 2018)."""
