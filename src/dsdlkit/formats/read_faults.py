"""How a reader reports a fault and goes on, and how a position in a source's file is shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from dsdlkit.errors import DataError, Position, Safety
from dsdlkit.findings import Excerpt, Rule
from dsdlkit.storage import read_file


@dataclass
class ReadFaults:
    """Where a reader reports. It leaves out what each error is about; a warning costs nothing.

    Every fault has a `code` and a `file`.
    """

    goes_on: bool = True
    """Otherwise the first error is raised, and warnings are dropped."""
    guesses: bool = False
    """Whether to go on even where only the user can say what the data means: to find more."""
    mends: tuple[Safety, ...] = ()
    """The repairs to make, in place of leaving something out. Their faults are still reported."""
    found: list[DataError] = field(default_factory=list)

    def anew(self, found: Iterable[DataError] = ()) -> "ReadFaults":
        """One for a single sample."""
        return ReadFaults(self.goes_on, False, self.mends, list(found))

    def mend(self, error: DataError, mended: list[DataError]) -> bool:
        """Whether to repair a fault, which is then among the `mended`. Otherwise it is reported."""
        if error.fix in self.mends:
            mended.append(error)
        else:
            self.add(error)
        return error.fix in self.mends

    def located(self) -> list[DataError]:
        """With their lines, and once each, although splits share their class list."""
        return with_lines(list({(str(each), each.position): each for each in self.found}.values()))

    def errors(self) -> list[DataError]:
        """Those for which something was left out."""
        unmended = (each for each in self.located() if each.fix not in self.mends)
        return [each for each in unmended if Rule(str(each.code)).severity == "error"]

    def add(
        self, error: DataError, file: str | Path | None = None, position: Position | None = None
    ) -> None:
        """The place is given to an error that has none of its own."""
        error.code = error.code or Rule.INVALID_VALUE.code
        error.file = error.file or (str(file) if file else None)
        if error.line is None and error.position is None and error.file == str(file):
            error.position = position
            error.line = position if isinstance(position, int) else None
        if self.goes_on:
            self.found.append(error.with_traceback(None))
        elif Rule(error.code).severity == "error":
            raise with_lines([error])[0] from None

    def doubt(
        self, error: DataError, file: str | None = None, position: Position | None = None
    ) -> None:
        """Nothing can be left out for it, so what is read after it must not be used."""
        error.code = error.code or Rule.AMBIGUOUS_DATA.code
        (self if self.guesses else STRICT).add(error, file, position)

    def report(
        self,
        rule: Rule,
        message: str,
        file: str | Path | None,
        position: Position | None = None,
        hint: str | None = None,
    ) -> None:
        self.add(DataError(message, hint=hint, code=rule.code), file, position)

    @contextmanager
    def at(self, file: str | Path | None, position: Position | None = None) -> Iterator[None]:
        """Report an error in the block, and go on after it."""
        try:
            yield
        except DataError as error:
            self.add(error, file, position)


STRICT = ReadFaults(goes_on=False)


def with_lines(errors: list[DataError]) -> list[DataError]:
    """The same errors, each with the line and column of its `position`."""
    placed = [(e, e.file, e.position) for e in errors if e.file and e.position and not e.line]
    found = excerpts_of((file, position) for _, file, position in placed)
    for error, file, position in placed:
        if at := found.get((file, position)):
            error.line, error.column = at.line, at.column
    return errors


def excerpts_of(places: Iterable[tuple[str, Position]]) -> dict[tuple[str, Position], Excerpt]:
    """The text at each place. Each file is read once, and one that is gone is passed over."""
    from dsdlkit.language.syntax.json_file import spans_at
    from dsdlkit.language.syntax.source import excerpts_at

    by_file, found = defaultdict[str, set[Position]](set), dict[tuple[str, Position], Excerpt]()
    for file, position in places:
        by_file[file].add(position)
    for file, positions in by_file.items():
        with suppress(DataError):
            text = read_file(file).removeprefix(b"\xef\xbb\xbf")
            lines = {each for each in positions if isinstance(each, int)}
            steps = [each for each in positions if not isinstance(each, int)]
            spans = [*_spans_of_lines(text, lines), *spans_at(text, steps)]
            excerpts = excerpts_at(Path(file), text, (span for _, span in spans))
            found |= {(file, position): excerpts[span] for position, span in spans}
    return found


def _spans_of_lines(text: bytes, wanted: set[int]) -> Iterator[tuple[Position, tuple[int, int]]]:
    start = 0
    for number, line in enumerate(text.splitlines(keepends=True) if wanted else (), start=1):
        if number in wanted:
            yield number, (start + len(line) - len(line.lstrip()), start + len(line.rstrip()))
        start += len(line)
