def simulate(parameters, rng):
    value = rng.normal(parameters["mu"], 0.5)
    yield [value + rng.normal(0, 0.1)]
    yield [value]
