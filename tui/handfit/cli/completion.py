"""Shell completion: options, presets, data sets, files, and the columns of the file that is named."""

import os
import re
from pathlib import Path

import click
from click.shell_completion import BashComplete, CompletionItem, FishComplete, add_completion_class

from handfit.analysis.inputs.sources import datasets, load_table
from handfit.data import column_names
from handfit.options import Option
from handfit.workspace import Source


def complete_source(ctx: click.Context, param: object, incomplete: str) -> list[CompletionItem]:
    offered = [CompletionItem(name, help=each.about) for name, each in datasets().items()]
    return [*(each for each in offered if each.value.startswith(incomplete)), _any_file(incomplete)]


def complete_value(
    option: Option, ctx: click.Context, param: object, incomplete: str
) -> list[CompletionItem]:
    if option.takes == "file":
        return [_any_file(incomplete)]
    words = _columns(ctx) if option.takes == "column" else option.choices or option.examples()
    return [CompletionItem(word) for word in words if word.startswith(incomplete) and word.isprintable()]


def _any_file(incomplete: str) -> CompletionItem:
    return CompletionItem(incomplete, type="file")


def _columns(ctx: click.Context) -> list[str]:
    given = ctx.params.get("source") or next(iter(ctx.params.get("sources") or ctx.args), "")
    if given in datasets() and not Path(given).is_file():
        return [column.name for column in load_table(Source("bundled", given)).columns]
    return column_names(Path(given).expanduser()) if given else []


@add_completion_class
class _Bash(BashComplete):
    """click's own script does not quote a name such as `Time (s)`, nor offer files beside words."""

    source_template = """\
%(complete_func)s() {
    local IFS=$'\\n' type value
    COMPREPLY=()
    while IFS=, read -r type value; do
        case $type in
            plain) COMPREPLY+=("$value") ;;
            file) compopt -o filenames
                while read -r value; do COMPREPLY+=("$value"); done < <(compgen -f -- "$value") ;;
        esac
    done < <(COMP_WORDS="${COMP_WORDS[*]}" COMP_CWORD=$COMP_CWORD %(complete_var)s=bash_complete "$1")
}
complete -F %(complete_func)s %(prog_name)s
"""

    def get_completion_args(self) -> tuple[list[str], str]:
        """bash breaks --model=line into three words."""
        arguments, incomplete = super().get_completion_args()
        return [word for word in arguments if word != "="], incomplete

    def format_completion(self, item: CompletionItem) -> str:
        """Escaped to suit the quotation mark that the word began with. bash does that only for files."""
        if item.type != "plain":
            return f"{item.type},{item.value}"
        words = os.environ["COMP_WORDS"].split("\n")  # the script joins them so
        opening = "".join(words[int(os.environ["COMP_CWORD"]) :][:1])[:1]
        if opening == "'":
            return "plain," + str(item.value).replace("'", "'\\''")
        special = r'["$`\\]' if opening == '"' else r"[^\w.,:/+-]"
        return "plain," + re.sub(special, r"\\\g<0>", item.value)


@add_completion_class
class _Fish(FishComplete):
    """click's own script cuts a name or a description at its first comma."""

    source_template = FishComplete.source_template.replace('string split ","', 'string split --max 1 ","')
