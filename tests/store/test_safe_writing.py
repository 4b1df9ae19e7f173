import os
import stat
import subprocess
from pathlib import Path

import pytest

from handfit.store.safe_writing import write_atomically
from support.terminal import HANDFIT


def test_rows_sent_to_standard_output_are_appended_to_a_log():
    Path("d.csv").write_text("x,y\n1,2\n2,4.1\n3,6\n")
    Path("log").write_text("earlier\n")
    Path("stdout").symlink_to("/dev/fd/1")  # What /dev/stdout is, where a machine has it intact.
    with Path("log").open("a") as log:
        subprocess.run([*HANDFIT, "fit", "d.csv", "--rows", "stdout"], stdout=log, check=True)
    text = Path("log").read_text()
    assert text.startswith("earlier\nx,y,row,fitted")
    assert "slope" in text


def test_any_open_descriptor_is_written_where_it_stands():
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write_atomically(Path("link"), ["later\n"])
    assert Path("log").read_text() == "earlier\nlater\n"


@pytest.mark.parametrize("mode", [0o664, 0o600, 0o775])
def test_a_replaced_file_keeps_its_mode(mode):
    path = Path("shared.txt")
    path.write_text("old")
    path.chmod(mode)
    umask = os.umask(0o077)
    try:
        write_atomically(path, ["new"])
    finally:
        os.umask(umask)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)
