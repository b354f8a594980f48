"""Running the attempts of a generation over MPI ranks."""
