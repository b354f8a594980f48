"""The year in which each syllable's lineage arose. This draws no random numbers, so it changes no bird."""

from songabc.models.culture.compiling import loop
from songabc.models.culture.kernels.lanes import LANES, Array
from songabc.models.culture.kernels.state import FIRST_SONG, MUTATED, NO_SONG, Lineages


@loop
def inherit(lineages: Lineages, birds: Array, tutors: Array, learners: Array, first: int) -> None:
    """Each learned type continues the lineage of the first tutor heard to sing it."""
    for lane in range(LANES):
        for turn in range(len(tutors) - 1, -1, -1):
            tutor = tutors[turn, lane]
            for column in range(FIRST_SONG, birds.shape[1]):
                lineages.by_type[birds[tutor, column]] = lineages.birds[tutor, column]
        for column in range(FIRST_SONG, len(learners)):
            if learners[column, lane] != NO_SONG:
                lineages.newborn[first + lane, column] = lineages.by_type[learners[column, lane]]


@loop
def begin_lineages(lineages: Lineages, tickets: Array, first: int, year: int) -> None:
    for slot in range(len(tickets)):
        for lane in range(LANES):
            if tickets[slot, lane] == MUTATED:
                lineages.newborn[first + lane, FIRST_SONG + slot] = year


@loop
def carry_lineages(lineages: Lineages, places: Array, newborn: int) -> None:
    for bird in range(newborn):
        for column in range(lineages.birds.shape[1]):
            lineages.birds[places[bird], column] = lineages.newborn[bird, column]
