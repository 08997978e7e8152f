"""`tufa query` on a terminal."""

import contextlib
import os
import signal
import subprocess

import pexpect
import pytest

from gateway import TUFA, run_gateway


@pytest.fixture(scope="module", params=["in process", "on a server"])
def place(request, stock):
    if request.param == "in process":
        yield ["query", "--source", f"s={stock.url}"]
        return
    with run_gateway({"s": {"url": stock.url}}) as gateway:
        yield ["query", "--server", gateway.grpc_address]


@pytest.fixture
def open_shell(place, tmp_path):
    def start():
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "TERM": "xterm", "LC_ALL": "C"}
        shell = pexpect.spawn(str(TUFA), place, env=environment, encoding="utf-8", dimensions=(24, 200))
        shells.enter_context(contextlib.closing(shell)).expect("tufa> ")
        return shell

    with contextlib.ExitStack() as shells:
        yield start


def enter(shell, keys, prompt="tufa> "):
    shell.send(keys + "\r")
    shell.expect_exact(f"\n{prompt}")
    return shell.before.replace("\r", "")


def test_statements_span_lines_keep_their_settings_and_are_timed(open_shell):
    shell = open_shell()
    assert "Time: " in enter(shell, "SET app.drink = '茶';")
    assert "42703" in enter(shell, "SELECT nothing;")
    enter(shell, "\\format csv")
    enter(shell, "\\timing")
    enter(shell, "SELECT\tcurrent_setting('app.drink') || ';", "  ... ")
    assert enter(shell, "' AS a;").endswith('a\n"茶;\n"')
    assert enter(shell, "\\d").endswith("s,endless\ns,numbers\ns,slow")
    assert enter(shell, "\\d numbers").endswith("n,integer,f\nword,text,t")
    assert "\\format NAME" in enter(shell, "\\?")
    shell.waitnoecho()  # The prompt comes before the terminal is raw, and until then it would take Ctrl-D itself.
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0


def test_lines_are_edited_and_remembered(open_shell, tmp_path):
    shell = open_shell()
    assert " 42\n" in enter(shell, "ELECT 6 * 8\x7f7;\x01S")  # Backspace, and Ctrl-A.
    assert " 42\n" in enter(open_shell(), "\x10")  # Ctrl-P.
    assert (tmp_path / "tufa/history").stat().st_mode & 0o077 == 0


def test_ctrl_c_drops_the_line_or_cancels_the_query_whose_progress_is_shown(open_shell, stock):
    shell = open_shell()
    enter(shell, "SELECT 'half", "  ... ")
    shell.sendintr()
    shell.expect("tufa> ")
    shell.send("SELECT n FROM endless WHERE random() < 0;\r")
    shell.expect(r"query \d+: \d+ s, [1-9]\d+ rows from sources")
    shell.sendintr()
    shell.expect("57014.*tufa> ")
    stock.await_idle()
    assert " 5000\n" in enter(shell, "SELECT count(*) FROM numbers;")


def test_ctrl_c_ends_a_single_query_in_the_source_too(place, stock):
    with subprocess.Popen([TUFA, *place, "TABLE slow"], stderr=subprocess.PIPE, text=True) as process:
        stock.await_busy()
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()[:26]) == (130, "ERROR: canceling statement")
    stock.await_idle()
