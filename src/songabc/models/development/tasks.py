"""The imitation tasks of Supplementary Tables 1 to 5, and what the birds did in them."""

from dataclasses import dataclass

from songabc import checks
from songabc.models.development.songs import Song, parse_songs

# The paper gives no pitch for unshifted syllables or for calls. These two are choices, far from every shifted
# syllable; so are the calls, which lie about 200 Hz above the upper target.
CHOSEN_PITCHES = (400.0, 2000.0)

WHAT_BIRDS_DID = {
    "1": "Retuned C although it sat in the wrong position (3 birds; the supplement has no counts per bird).",
    "2": "Retuned both syllables (9 birds listed, 8 reported). Of two illustrated, one later mended the order.",
    "3": "Moved B to one target, never to an average. 3 of 4 filled the other from outside the motif.",
    "4.1": "2 of 2 moved both syllables to the nearer pitch, which made order errors.",
    "4.2": "4 of 5 moved both syllables to the nearer pitch; one kept their positions.",
    "5": "4 of 4 filled the vacant target from outside the motif.",
}


@dataclass(frozen=True)
class Task:
    name: str
    birds: int
    source: Song  # with any call
    target: Song
    outcomes: frozenset[tuple[int, ...]]  # the assignments that count as what most birds did

    @property
    def observed(self) -> str:
        return WHAT_BIRDS_DID[self.name.rstrip("abcdef")]

    @property
    def choices(self) -> str:
        """The pitches that are not the paper's."""
        pairs = enumerate(zip(self.source.names, self.source.pitches, strict=True))
        chosen = (pair for at, pair in pairs if pair[1] in CHOSEN_PITCHES or at not in self.source.motif)
        return ", ".join(f"{name} {pitch:g} Hz" for name, pitch in chosen)


def _task(name: str, birds: int, source: str, target: str, *outcomes: str, call: float | None = None) -> Task:
    """An outcome names the vocalisation that became each distinct target."""
    learned, heard = parse_songs(source, target)
    learned = learned.with_calls([call] if call else [])
    return Task(name, birds, learned, heard, frozenset(tuple(map(learned.names.index, o.split())) for o in outcomes))


TASKS = {
    task.name: task
    for task in (
        _task("1a", 1, "A=400 B=2000 C=680", "A C+2 B", "A C B"),
        _task("1b", 2, "A=400 B=2000 C=680", "A C+1 B", "A C B"),
        _task("2a", 2, "A=1166 B=2000 C=680", "A+2 C+2 B", "A C B"),
        _task("2b", 2, "A=1166 B=2000 C=680", "A+1 C+1 B", "A C B"),
        _task("2c", 2, "A=1166 B=2000 C=680", "A+1 C-1 B", "A C B"),
        _task("2d", 1, "A=1235 C=640 B=2000", "A-2 B C+2", "A B C"),
        _task("2e", 1, "A=1166 B=2000 C=680", "B A-2 C+2", "B A C"),
        _task("2f", 1, "B=2000 A=1042 C=762", "B C-2 A+2", "B C A"),
        _task("3a", 3, "A=400 B=680 C=2000", "A B-2 C B+2", "A B C call", "A call C B", call=950),
        _task("3b", 1, "A=400 B=1166 C=2000", "A B-2 C B+2", "A B C call", "A call C B", call=1500),
        _task("4.1", 2, "A=400 B=1166 C=2000 B+1", "A B+2 C B-1", "A B+1 C B"),
        _task("4.2", 5, "A=400 B+2 C=2000 B-1", "A B=1166 C B+1", "A B-1 C B+2"),
        _task("5", 4, "A=400 B=1042", "A B+2 A B-2", "A B call", "A call B", call=1400),
    )
}
_FIRST_VARIANTS = {"1": "1a", "2": "2a", "3": "3a", "4": "4.1"}


def task_named(name: str) -> Task:
    """A task's number alone means its first variant."""
    return TASKS[checks.known(_FIRST_VARIANTS.get(name, name.lower()), TASKS, "task")]
