"""Files and pipes that are still being written."""

import os
import random
import time

import pytest

from handfit.data import Follower, ReadOptions, Spool, limits
from handfit.data.formats.text_file import TextReader
from handfit.errors import InputError
from handfit.progress import Cancelled


class Log:
    def __init__(self, path):
        self.path = path
        path.touch()
        self.follower = Follower(path, "test", ReadOptions())

    def append(self, text):
        with self.path.open("ab") as file:
            file.write(text.encode() if isinstance(text, str) else text)
        return self.follower.poll()


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "log.csv")


def rows(start, stop):
    return "".join(f"{index},{index / 7:.9f},µ{index % 3}\r\n" for index in range(start, stop))


def test_waits_for_a_table_and_for_whole_lines(log):
    assert log.follower.poll() is None
    assert log.append("x,y\n1,") is None
    first = log.append("2\n3,4")
    assert (len(first.table), first.replaced) == (1, False)
    assert log.follower.poll() is None
    second = log.append("5\n")
    assert (second.table.column("y").values.tolist(), second.replaced) == ([2, 45], False)
    assert len(first.table) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_any_portions_give_what_reading_it_whole_gives(log, read, contents, encoding):
    data = f"t,y,g\r\n{rows(0, 4500)}1,2,3,4\r\n1,OVRFLW,a\r\n{rows(4500, 5000)}".encode(encoding)
    chance, at, growths = random.Random(0), 0, []
    while at < len(data):
        size = chance.choice(
            [1, 7, 3000, 30_000] if at > 150_000 * len("a".encode(encoding)) // 4 else [30_001]
        )
        growths.append(log.append(data[at : at + size]))
        at += size
    growths = [growth for growth in growths if growth]
    assert not any(growth.replaced for growth in growths)
    assert contents(growths[-1].table) == contents(read(data))


def test_a_long_file_is_not_parsed_again(log, monkeypatch):
    earlier = log.append("t,y,g\n" + rows(0, 5000)).table
    fed, feed = [], TextReader.feed
    monkeypatch.setattr(TextReader, "feed", lambda *args: fed.append(args[1]) or feed(*args))
    assert len(log.append("7,8,a\n").table) == 5001
    assert fed == [b"7,8,a\n"]
    assert earlier.column("g").text(4999) == "µ1"


def test_the_clock_holds_still(log):
    first = log.append("t,y\n2024-03-02 10:00,1\n2024-03-02 10:01,2\n").table
    later = log.append("2024-03-01 10:00,3\n2024-03-05 10:00,4\n").table
    assert later.column("t").clock == first.column("t").clock


@pytest.mark.parametrize("length", [5, 5000])
@pytest.mark.parametrize("new_length", [3, 6000])
def test_a_rewritten_file_is_read_afresh(log, length, new_length):
    log.append("t,y,g\n" + rows(0, length))
    log.path.write_text("t,y,g\n" + rows(1, new_length + 1), encoding="utf-8")
    growth = log.follower.poll()
    assert (len(growth.table), growth.replaced) == (new_length, True)


def test_a_file_that_vanishes_and_returns_is_replaced(log):
    log.append("x,y\n1,2\n")
    log.path.unlink()
    assert log.follower.poll() is None
    assert log.append("x,y\n") is None
    assert log.append("1,2\n3,4\n").replaced


def test_a_cancelled_poll_loses_nothing(log):
    def cancel(share):
        raise Cancelled

    log.append("t,y,g\n" + rows(0, 5000))
    with log.path.open("a") as file:
        file.write("1,2,a\n")
    with pytest.raises(Cancelled):
        log.follower.poll(cancel)
    growth = log.follower.poll()
    assert (len(growth.table), growth.replaced) == (5001, False)


def test_json_lines(log):
    log.append('{"x": 1}\n{"x"')
    assert log.append(': 2, "y": 5}\n').table.column("y").text(1) == "5"


def test_a_pipe_gives_its_last_line_when_it_ends():
    reading, writing = os.pipe()
    spool = Spool(reading)
    os.close(reading)
    follower = Follower(spool, "pipe", ReadOptions())
    os.write(writing, b"x,y\n1,2\n3,4")
    while spool.size < 11:
        time.sleep(0.001)
    assert (len(follower.poll().table), spool.finished, spool.read(8)) == (1, False, b"3,4")
    os.close(writing)
    spool.wait()
    assert len(follower.poll().table) == 2
    assert follower.poll() is None


def test_a_pipe_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WHOLE_BYTES", 5)
    reading, writing = os.pipe()
    os.write(writing, b"1,2\n3,4\n")
    with pytest.raises(InputError, match="5e-09 GB"):
        Spool(reading).wait()
    os.close(reading)
    os.close(writing)
