"""The paper's Model 1: a type's weight is F ** conformity * M * T."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.choosing import choose, offer
from songabc.models.culture.kernels.counting import count_singers
from songabc.models.culture.kernels.hearing import hear
from songabc.models.culture.kernels.lanes import Array, load, where
from songabc.models.culture.kernels.looking_up import Table, look_up
from songabc.models.culture.kernels.state import NO_SONG, Lesson, World, nearest


class Conformity(NamedTuple):
    """Each syllable heard weighs t * F ** (conformity - 1) * M. Over a type, that sums to its weight."""

    tutors: int
    bias: Table  # F ** (conformity - 1), by F

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, float]) -> "Conformity":
        tutors, exponent = nearest(parameters["tutors"]), parameters["conformity"] - 1
        # Centred on 1 to stay within single precision. numpy's power differs between CPUs.
        bias = [math.pow(singers / math.sqrt(tutors), exponent) for singers in range(1, tutors + 1)]
        return cls(tutors, Table.of([0, *bias]))

    @staticmethod
    @kernel
    def learn(rule: "Conformity", chance: Array, world: World, birds: Array, lesson: Lesson) -> None:
        heard = lesson.heard
        rows = hear(world, birds, lesson, 0, rule.tutors, 0)
        rows = count_singers(lesson, rows)
        for row in range(rows):
            songs = load(heard.songs, row)
            singers = where(songs == NO_SONG, 0, load(heard.singers, row))
            bias = look_up(rule.bias, singers)
            offer(world, lesson, row, songs, load(heard.appeal, heard.turns[row]) * bias)
        choose(chance, lesson, rows)
