"""What a page is made of. Models build their own sections from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    name: str  # of its CSV file
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    folded: bool = False  # shown only on a click
    shown: int = 400  # the most rows on the page; the file has all

    @property
    def file(self) -> str:
        return f"{self.name}.csv"


@dataclass(frozen=True)
class Plot:
    name: str  # of its PDF file
    caption: str
    figure: "Figure"

    @property
    def file(self) -> str:
        return f"{self.name}.pdf"


@dataclass(frozen=True)
class Alert:
    """A reason not to trust the results."""

    title: str
    text: str
    is_misfit: bool = False  # whether it says that the data are not what the model produces

    def __str__(self) -> str:
        return f"{self.title}. {self.text}"


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Alert | Table | Plot]  # a string is a paragraph
    findings: Sequence[str] = ()  # sentences for the top of the report
    doubts: Sequence[Alert] = ()  # and alerts for it
