"""Numbers as a page spells them."""


def ordinal(number: int) -> str:
    teen = number % 100 in (11, 12, 13)
    return f"{number}{'th' if teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"{minus(f'{number:,}')} {noun if number == 1 else plural or noun + 's'}"


def minus(number: object) -> str:
    """With a real minus sign, which is as wide as a digit and read aloud as one."""
    return str(number).replace("-", "−")


FILTERS = {"ordinal": ordinal, "count_of": count_of, "minus": minus}
