import json
import math
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from songabc import checks
from songabc.errors import SongabcError
from songabc.models.development import assignment, scenarios
from songabc.models.development.pitches import MAX_VOCALISATIONS
from songabc.models.development.songs import Song, checked_pitch, parse_songs
from songabc.models.development.tasks import Task, task_named


def run(arguments: Namespace) -> None:
    bird, target, task = _songs(arguments)
    found = _predictions(bird, target, arguments)
    if task:
        found["birds"] = task.observed
        found["choices"] = task.choices
    print(json.dumps(found, indent=2) if arguments.json else "\n".join(_lines(bird, target, found)))


def _songs(arguments: Namespace) -> tuple[Song, Song, Task | None]:
    if len(arguments.call) > MAX_VOCALISATIONS:
        raise SongabcError(f"The limit is {MAX_VOCALISATIONS} calls.")
    if arguments.task and not (arguments.source or arguments.target or arguments.call):
        task = task_named(arguments.task)
        return task.source, task.target, task
    if arguments.task or not (arguments.source and arguments.target):
        raise SongabcError(
            "Give either a task alone, as in --task 4.1, or two songs and any calls, as in "
            "--source 'A=400 B=2000 C=680' --target 'A C+2 B'."
        )
    source, target = parse_songs(" ".join(arguments.source), " ".join(arguments.target))
    return source.with_calls([checked_pitch(call, "A call") for call in arguments.call]), target, None


def _predictions(bird: Song, target: Song, arguments: Namespace) -> dict[str, Any]:
    def shown(chosen: assignment.Assignment) -> dict[str, Any]:
        moves = scenarios.describe(bird, target, chosen.singers)
        return {"moves": moves, "phonology_hz": chosen.phonology, "order_errors": chosen.syntax}

    found: dict[str, Any] = {"linear": shown(assignment.linear_assignment(bird, target))}
    if not arguments.linear:
        regimes = assignment.regimes(bird, target)
        found["quadratic"] = [{"from": regime.lowest, **shown(regime.assignment)} for regime in regimes]
        found["part_at"] = regimes[0].highest if math.isfinite(regimes[0].highest) else None
    if arguments.trade_off is not None:
        trade_off = checks.number_within(arguments.trade_off, "--trade-off", 0, 1e9)
        best = assignment.quadratic_assignment(bird, target, trade_off)
        found["at_trade_off"] = {"trade_off": trade_off, "error": best.error(trade_off), **shown(best)}
    if arguments.learner:
        if len(bird.pitches) > MAX_VOCALISATIONS:
            raise SongabcError(f"--learner is limited to {MAX_VOCALISATIONS} syllables and calls.")
        found["learner"] = [
            {"moves": scenarios.describe(bird, target, outcome), "share": runs / scenarios.RUNS}
            for outcome, runs in scenarios.learner_outcomes(bird, target).most_common()
        ]
    return found


def _lines(bird: Song, target: Song, found: dict[str, Any]) -> Iterator[str]:
    def line(each: dict[str, Any]) -> str:
        return f"{each['moves']}  (pitch error {each['phonology_hz']:.2f} Hz, order errors {each['order_errors']})"

    for title, song in (("Source", bird), ("Target", target)):
        pitches = ", ".join(f"{name} {pitch:.1f}" for name, pitch in zip(song.names, song.pitches, strict=True))
        yield f"{title}: {song}  ({pitches} Hz)"
    if "choices" in found:
        yield f"Choices, not in the paper: {found['choices']}"
    yield f"\nBy pitch alone (linear assignment)\n  {line(found['linear'])}"
    if "quadratic" in found:
        yield "By pitch and order (quadratic assignment), if an order error costs c Hz"
        yield from (f"  from c = {each['from']:.2f}: {line(each)}" for each in found["quadratic"])
    if best := found.get("at_trade_off"):
        yield f"  at c = {best['trade_off']:g}, the least error is {best['error']:.2f}: {line(best)}"
    if "learner" in found:
        yield f"The gradual learner, in {scenarios.RUNS} runs"
        yield from (f"  {each['share']:.1%}: {each['moves']}" for each in found["learner"])
    if "part_at" in found:
        yield f"\n{_verdict(found['part_at'])}"
    if "birds" in found:
        yield f"What the birds did: {found['birds']}"


def _verdict(part_at: float | None) -> str:
    if part_at is None:
        return "The strategies agree at every trade-off, so this task cannot tell them apart."
    if part_at == 0:
        return "The strategies part at c = 0: pitch alone leaves a tie, so this task tells them apart poorly."
    return f"The strategies part at c = {part_at:.2f} Hz per order error."
