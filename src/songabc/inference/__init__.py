"""The mathematics of PMC-ABC: arrays in, arrays out. No files, no MPI and no birds."""
