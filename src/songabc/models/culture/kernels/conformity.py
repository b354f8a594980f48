"""The paper's Model 1: a type's weight is F ** conformity * M * T."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.choosing import attractiveness, choose
from songabc.models.culture.kernels.hearing import count_singers, hear
from songabc.models.culture.kernels.lanes import CHUNK, Array, convert, load, load_chunk, pick, store, where
from songabc.models.culture.kernels.state import Birds, Lesson, World, nearest, round_up


class Conformity(NamedTuple):
    tutors: int
    bias: Array  # F ** (conformity - 1) for F = 1, 2, ...; T is summed appeal over F, hence the - 1

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, float]) -> "Conformity":
        tutors, exponent = nearest(parameters["tutors"]), parameters["conformity"] - 1
        bias = np.zeros(round_up(tutors, CHUNK), np.float32)
        # Centred on 1 to stay within single precision. numpy's power differs between CPUs.
        bias[:tutors] = [math.pow(singers / math.sqrt(tutors), exponent) for singers in range(1, tutors + 1)]
        return cls(tutors, bias)

    @staticmethod
    @kernel
    def learn(rule: "Conformity", chance: Array, world: World, birds: Birds, lesson: Lesson) -> None:
        rows = count_singers(lesson, hear(birds, lesson, 0, rule.tutors, lesson.heard))
        options = lesson.options
        for row in range(rows):
            others = convert(load(options.singers, row), np.int32) - 1
            bias = pick(load_chunk(rule.bias, 0), others)
            for start in range(CHUNK, rule.tutors, CHUNK):
                bias = where(others >= start, pick(load_chunk(rule.bias, start), others), bias)
            content = attractiveness(world, load(options.songs, row))
            store(options.weights, row, bias * content * load(options.weights, row))
        choose(chance, lesson, rows)
