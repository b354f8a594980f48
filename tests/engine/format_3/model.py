from songabc import Model, Parameter, Prior


class Branching(Model):
    statistics = ("mean",)
    parameters = (Parameter("mu", Prior("uniform", (-5, 5))), Parameter("shift", Prior("integer", (0, 2))))
    has_preview = True
    endings = 4

    def observed(self):
        return [1.0]

    def simulate(self, parameters, rng):
        return [rng.normal(parameters["mu"] + parameters["shift"], 0.5)]

    def simulate_endings(self, parameters, rng):
        values = rng.normal(parameters["mu"] + parameters["shift"], 0.5, self.endings)
        yield values + rng.normal(0, 0.1)
        yield values
