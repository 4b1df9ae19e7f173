"""The explorer without a terminal: press keys, read the screen."""

import re
import threading
import time

from handfit.analysis.cache import Cache
from handfit.app.commands.learning import start_lesson
from handfit.app.explorer import Explorer
from handfit.app.keymap import NAMED
from handfit.app.lessons.lesson_file import lesson_named
from handfit.data import ReadOptions
from handfit.plot.canvas import Style
from handfit.store.opening import open_named, open_source
from handfit.workspace import Source

NUMBER = r"-?\d[\d,]*\.?\d*(?:e[+-]?\d+)?"


def figures_in(text):
    return [float(each.replace(",", "")) for each in re.findall(rf"(?<![\w.]){NUMBER}", text)]


def figures_after(label, screen):
    """The numbers on the first row of figures with this label."""
    found = re.search(rf"(?<![\w*]){re.escape(label)}[ ↑↓]+((?:{NUMBER} *)+)", screen)
    assert found, f"no figure for {label}:\n{screen}"
    return [float(each.replace(",", "")) for each in found[1].split()]


OPEN_EXPLORERS = []  # closed after each test


def explorer_of(source, follow=False, seven_bit=False):
    opened = open_named(str(source), ReadOptions(), follow) if source else open_source(Source())
    OPEN_EXPLORERS.append(Explorer(opened, Cache(), seven_bit))
    return OPEN_EXPLORERS[-1]


class User:
    def __init__(self, source=None, size=(80, 24), follow=False, seven_bit=False):
        self.explorer = explorer_of(source, follow, seven_bit)
        self.session, self.size = self.explorer.session, size
        self.settle()

    def glance(self):
        """The next frame, without waiting for workers."""
        return "\n".join(self.explorer.frame(*self.size).lines())

    def settle(self):
        deadline, woken = time.monotonic() + 60, threading.Event()
        self.session.jobs.wake = woken.set
        while True:
            woken.clear()
            self.session.jobs.last_key = 0  # as if the keys had paused
            screen = self.glance()
            if not self.session.jobs.busy and not self.explorer.is_behind:
                return screen
            assert time.monotonic() < deadline, screen
            if self.session.jobs.busy:  # drawing all the while would starve the workers
                woken.wait(self.session.jobs.next_look())

    @property
    def screen(self):
        return self.settle()

    @property
    def prose(self):
        """The screen as one line, for text that may have been wrapped."""
        return " ".join(self.screen.replace("│", " ").split())

    @property
    def status(self):
        """The lines above the footer, as one."""
        return " ".join(" ".join(self.screen.splitlines()[-1 - self.session.screen.status_rows : -1]).split())

    @property
    def status_figures(self):
        return figures_in(self.status)

    @property
    def is_warned(self):
        """Whether the last key was refused, or brought a warning."""
        return bool(self.session.message) and self.session.message.style == Style.WARNING

    @property
    def workspace(self):
        return self.session.workspace

    def press(self, keys):
        """A command's name stands for its keys in the menu."""
        for word in keys.split():
            for key in ("space", *NAMED[word].menu) if len(word) > 1 and word in NAMED else (word,):
                self.explorer.press(key)
            self.settle()
        return self

    def answer(self, *texts):
        for text in texts:
            assert self.session.prompt, self.screen
            self.session.prompt.type(text)
            self.explorer.answer()
            self.settle()
        return self

    def ask(self, key, *texts):
        return self.press(key).answer(*texts)

    def yours(self, label):
        return figures_after(label, self.screen)[0]

    def best(self, label):
        return figures_after(label, self.screen)[-1]

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.prose:
            assert time.monotonic() < deadline, self.screen
            time.sleep(0.02)


def learner(name, student=None, **options):
    user = User(**options)
    user.session.prompt, user.session.student = None, student or user.session.student
    user.session.cache.defer = None  # workers would only make a lesson slower
    start_lesson(user.session, lesson_named(name))
    user.settle()
    return user
