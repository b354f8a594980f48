"""What the simulator accepts. Every range is inclusive and lies well above real use."""

MAX_REPERTOIRE = 250

LIMITS: dict[str, tuple[float, float]] = {
    "population_size": (2, 100_000),
    # A type is a 16-bit number.
    "possible_types": (1, 65_000),
    "attractive_share": (0, 1),
    "mutation_rate": (0, 1),
    # With the limits on tutors, these three keep every weight within the range of single precision.
    "demonstrator_sd": (0, 8),
    "conformity": (0, 8),
    "first_stage_weight": (0, 1000),
    "tutors": (1, 120),
    "first_tutors": (1, 120),
    "second_tutors": (0, 120),
    "memory": (1, 250),
    "mortality": (0, 1),
    "years": (0, 1_000_000),
}
