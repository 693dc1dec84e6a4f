"""Writes test events for bugbot, one at a time, so that a crash loses none."""

import json
import os

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_FD = os.open(os.path.join(_FOLDER, "events.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
# Held here because tests may replace them.
_write, _dumps = os.write, json.dumps


def emit(status, file="", name="", reason=""):
    event = {"status": status, "file": str(file), "name": name, "reason": reason[:1000]}
    _write(_FD, (_dumps(event) + "\n").encode())


def status_of(error):
    """A test that cannot import what it needs has shown nothing about the code."""
    return "broken" if isinstance(error, ImportError) or type(error) in (SyntaxError, IndentationError) else "failed"


def describe(error):
    return "%s: %s" % (type(error).__name__, error)


def last_line(text):
    return (str(text).strip().splitlines() or [""])[-1]
