"""Song learning within one bird, after Lipkind et al. 2017. Equation numbers are those of its supplement."""
