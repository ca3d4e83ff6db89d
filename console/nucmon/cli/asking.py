"""Puts a source's questions to the user before a run starts: a login, or a choice from a list."""

import getpass
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import typer

from nucmon.cli.options import Plan
from nucmon.cli.signals import Signals
from nucmon.formats.text import clean
from nucmon.source.questions import ChoiceNeededError, Login, LoginNeededError, Menu


def answering(plan: Plan, attempt: Callable[[Plan, Signals], bool], *, menus: bool) -> bool:
    """Calls `attempt`, and again with each answer, until the source has no more questions.

    Without a terminal a login stays an error. So does a choice, unless `menus` says that the caller
    has a terminal to draw on.
    """
    plan = replace(plan, access=replace(plan.access, warn=cache(_warn)))
    while True:
        signals = Signals()
        try:
            return attempt(plan, signals)
        except LoginNeededError as question:
            if not _may_ask(signals) or plan.access.login:
                raise
            plan = replace(plan, access=replace(plan.access, login=_login(question)))
        except ChoiceNeededError as question:
            if signals.received or not menus:
                raise
            source = f"{plan.scenario.source.partition(':')[0]}:{_choice(question.menu, signals)}"
            plan = replace(plan, scenario=replace(plan.scenario, source=source))


def _may_ask(signals: Signals) -> bool:
    return not signals.received and all(s and s.isatty() for s in (sys.stdin, sys.stderr))


def _warn(text: str) -> None:
    print(f"nucmon: warning: {clean(text)}", file=sys.stderr, flush=True)


def _login(question: LoginNeededError) -> Login:
    _let_signals_end_nucmon()
    server, user = clean(question.server), question.user
    try:
        while not user:
            print(f"User at {server}: ", end="", file=sys.stderr, flush=True)
            user = input().strip()
        return Login(user, getpass.getpass(f"Password at {server}: "))
    except EOFError:
        raise question from None


def _choice(menu: Menu, signals: Signals) -> str:
    from nucmon.ui.chooser import choose

    if (choice := choose(menu, signals.any)) is None:
        raise typer.Exit
    return choice.argument


def _let_signals_end_nucmon() -> None:
    """No run is in progress during a question, so there is nothing to shut down first."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
