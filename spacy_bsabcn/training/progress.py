"""What a run shows while it trains."""

from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from .checkpoint import Position

_LOG_SECONDS = 30


class Display:
    """A live bar in a terminal; a line every half minute in a log."""

    def __init__(self) -> None:
        self._bar = Progress(
            BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"), transient=True
        )
        self._bar.live.refresh_per_second = 1
        self._task = self._bar.add_task("", total=1)
        self._logged = -float(_LOG_SECONDS)

    def __enter__(self) -> Display:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def update(self, position: Position, spent: float) -> None:
        status = _status(position, spent)
        self._bar.update(self._task, completed=spent, description=status)
        due = position.seconds - self._logged >= _LOG_SECONDS and position.seconds >= 5
        if due and not self._bar.console.is_terminal:
            self._logged = position.seconds
            self.say(f"{spent:4.0%}  {status}")

    def say(self, line: str) -> None:
        self._bar.console.print(line, markup=False, highlight=False, soft_wrap=True)


def _status(position: Position, spent: float) -> str:
    left = timedelta(seconds=round(position.seconds * (1 - spent) / spent))
    return f"{position.characters / position.seconds:,.0f} characters/s, {left} left"
