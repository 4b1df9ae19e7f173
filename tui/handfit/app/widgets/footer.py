"""The last line: keys, each with a word."""

from functools import lru_cache

from handfit.app.declarations import Hint, key_name
from handfit.plot.canvas import Canvas, CanvasShape, Style

_ARROW_WORDS = {"left right up down": "Arrows", "left right": "Left/Right", "up down": "Up/Down"}


def spelt_keys(keys: str, seven_bit: bool) -> str:
    if seven_bit and keys.split()[0] in (
        "left",
        "right",
        "up",
        "down",
    ):  # < or ^ would be taken for those keys
        return _ARROW_WORDS.get(keys, keys.capitalize())
    return "".join(map(key_name, keys.split()))


def draw_footer(canvas: Canvas, hints: tuple[Hint, ...], always: int) -> int:
    """Short of room, hints give way from the end, but for the last `always`. Returns the next free x."""
    line = canvas.split_rows(canvas.height - 1)[1]
    drawn, end = _footer(line.shape, hints, always)
    line.paste(drawn)
    return end


@lru_cache(maxsize=16)  # it seldom changes from one key to the next
def _footer(shape: CanvasShape, hints: tuple[Hint, ...], always: int) -> tuple[Canvas, int]:
    line, shown, x = Canvas.blank(*shape), list(hints), 1
    while (
        len(shown) > always and sum(line.measure(f"{keys} {word}") + 2 for keys, word in shown) > line.width
    ):
        del shown[-always - 1]
    for keys, word in shown:
        x = line.put(line.put(x, 0, keys, Style.KEY), 0, f" {word}") + 2
    return line, x
