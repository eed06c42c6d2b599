"""Errors that a user can act on."""

FORMAT_VERSION = 1  # of saved weights and checkpoints


class UserError(ValueError):
    """Names a cause and what to do about it. Commands show it without a traceback."""


def check_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"This {what} has format version {version}, and the installed spacy-bsabcn reads "
            f"up to version {FORMAT_VERSION}. Upgrade spacy-bsabcn."
        )
