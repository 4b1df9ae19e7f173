"""ASCII for terminals that can show nothing else."""

import unicodedata

_SPELLINGS = str.maketrans(
    {
        **dict.fromkeys("┌┐└┘├┤┬┴┼╭╮╰╯", "+"),
        **dict.fromkeys("─╌−–—⠒", "-"),
        **dict.fromkeys("│┊", "|"),
        **dict(zip("←→↑↓▸•◦×▲▼■◆◉·░▒█▌⠂⠤", "<>^v>oOxAV#%@.*##=.=", strict=True)),
        **dict(zip("△□▽○≈━⠶⢕⢺⡂", "ADVt~#o~I ", strict=True)),
        **dict(zip("●◇◁★⠛⣤", "O<s*-=", strict=True)),
        "ŷ": "yhat",
        "±": "+/-",
        "…": "...",
        "χ": "chi",
        "Δ": "d",
        "σ": "sigma",
        "°": "deg",
        "√": "sqrt",
        "µ": "u",
        "μ": "u",
        "Ω": "ohm",
        "≥": ">=",
        "≤": "<=",
    }
)


def to_ascii(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text.translate(_SPELLINGS))
    return (
        "".join(char for char in letters if not unicodedata.combining(char))
        .encode("ascii", "replace")
        .decode()
    )
