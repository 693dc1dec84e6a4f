"""A pytest plugin that reports each test to bugbot."""

import pytest
from bugbot_events import describe, emit, last_line, status_of

_NOTHING_COLLECTED, _USAGE_ERROR = 5, 4


def _file(node):
    return getattr(node, "path", None) or node.fspath


def _place(item):
    return _file(item), item.nodeid.partition("::")[2] or item.name


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    if report.failed:
        emit("broken", _file(collector), reason=last_line(report.longrepr).lstrip("E").strip())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    emit("started", *_place(item))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    error = call.excinfo.value if call.excinfo else None
    if report.failed:
        status = status_of(error) if call.when == "call" else "broken"
        emit(status, *_place(item), reason=describe(error) if status == "broken" else "")
    elif report.skipped:
        emit("skipped", *_place(item))
    elif call.when == "call":
        emit("passed", *_place(item))


def pytest_sessionfinish(session, exitstatus):
    # Once a session has started, a usage error is a file or test that does not exist.
    if exitstatus in (_NOTHING_COLLECTED, _USAGE_ERROR):
        emit("no-tests")
