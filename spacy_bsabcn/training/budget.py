"""How long a run lasts."""

from dataclasses import dataclass

from ..errors import UserError
from .checkpoint import Position


@dataclass(frozen=True)
class Budget:
    """Minutes of active time or characters of training text. The schedule fits either."""

    minutes: float = 0
    characters: int = 0

    def __post_init__(self) -> None:
        if not (0 <= self.minutes < float("inf") and self.characters >= 0):
            raise UserError("`minutes` and `characters` are numbers of 0 or more.")
        if self.minutes and self.characters:
            raise UserError("Give a budget in `minutes` or in `characters`, not in both.")

    def spent(self, position: Position) -> float:
        """From 0 to 1."""
        if self.minutes:
            return min(1.0, position.seconds / 60 / self.minutes)
        return min(1.0, position.characters / self.characters)

    def __bool__(self) -> bool:
        return bool(self.minutes or self.characters)

    def __str__(self) -> str:
        return f"{self.minutes:g} min" if self.minutes else f"{self.characters:,} characters"
