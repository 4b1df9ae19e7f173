"""What a message names and counts, whatever its wording."""

import re


def names(message, causes):
    """Whether it has each of these words: the columns, options, files, parameters or numbers at fault."""
    return all(re.search(rf"(?<![\w-]){re.escape(each)}(?!\w)", str(message)) for each in causes.split())


def numbers_in(text):
    return [float(each) for each in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e-?\d+)?", text)]
