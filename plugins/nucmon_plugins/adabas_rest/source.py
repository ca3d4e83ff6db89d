"""Opens a database on a REST server, and presents it as a source."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

from nucmon.errors import InputError, RunError
from nucmon.formats.text import quoted
from nucmon.metrics.schema import Sample
from nucmon.settings.parameter import Value
from nucmon.source import Applied, Change, Request
from nucmon.source.questions import Choice, ChoiceNeededError, Login, LoginNeededError, Menu
from nucmon.source.watching import Watcher
from nucmon_plugins.adabas_rest import message_ids as ids
from nucmon_plugins.adabas_rest import replies
from nucmon_plugins.adabas_rest.address import Address, parse_address
from nucmon_plugins.adabas_rest.client import (
    DATABASES,
    Client,
    LoginRefusedError,
    ServerError,
)
from nucmon_plugins.adabas_rest.description import describe
from nucmon_plugins.adabas_rest.parameters import Differences, Parameters
from nucmon_plugins.adabas_rest.polling import STANDARD_TIMES, Poller, fetch
from nucmon_plugins.adabas_rest.replies import Database
from nucmon_plugins.adabas_rest.sampling import Sampler

_USER, _PASSWORD = "NUCMON_ADABAS_USER", "NUCMON_ADABAS_PASSWORD"
_ONLY_WATCHES = "nucmon only watches this database. To change it, start with --allow-changes"
_OUTSIDER = "the server"
_STATES = {True: "active", False: "stopped", None: "unknown"}


def open_database(request: Request) -> "AdabasDatabase":
    address = parse_address(request.argument)
    if request.settings:
        raise InputError(
            "--set does not apply to a running Adabas. To change a parameter at the start, give "
            "--allow-changes and type the change, or use `nucmon run --at '0s NAME=VALUE'`"
        )
    user, password = os.environ.get(_USER, ""), os.environ.get(_PASSWORD)
    login = request.login or (Login(user, password) if user and password is not None else None)
    if login and address.exposes_login:
        request.warn(_in_clear(address))
    client = Client(
        address,
        login,
        ca_file=request.ca_file,
        save_replies=request.save_replies,
        allow_changes=request.allow_changes,
    )
    with ExitStack() as refused:
        refused.callback(client.close)
        try:
            source = AdabasDatabase(request, client, _chosen_database(client))
        except LoginRefusedError as error:
            if login:
                raise InputError(f"{error}. Check the user and the password") from None
            if address.exposes_login:
                request.warn(_in_clear(address))
            message = f"{error}. Set {_USER} and {_PASSWORD}, or run nucmon at a terminal"
            raise LoginNeededError(message, address.server, user) from None
        if login and address.exposes_login:
            source.say(ids.LOGIN_IN_CLEAR, "warning", _in_clear(address))
        refused.pop_all()
    return source


class AdabasDatabase(Watcher):
    def __init__(self, request: Request, client: Client, database: Database) -> None:
        self._allow_changes = request.allow_changes
        self._client = client
        self._poller = Poller(client, self.say)
        self._parameters = Parameters(self._poller)
        self._dbid = database.dbid
        name = " ".join(filter(None, (f"Adabas {database.dbid}", database.name)))
        title = f"{name} at {client.address.host}"
        declared = self._parameters.declared.values()
        self.description = describe(title, declared, allow_changes=request.allow_changes)
        super().__init__(request)
        self._sampler = Sampler(self._poller, self.now)
        self._outside: list[Change] = []
        client.say = lambda text: self.say(ids.LOGGED_IN_AGAIN, "info", text)
        version = f" ({database.version})" if database.version else ""
        may = "Changes are allowed" if request.allow_changes else "Nothing will be changed"
        self.say(ids.WATCHING, "info", f"Watching {title}{version}. {may}")

    def sample(self) -> Sample:
        sample = self._sampler.sample(self._parameters.values)
        with suppress(ServerError):  # the next sample will meet it too
            self._note(self._parameters.notice_changes())
        return sample

    def settings(self, nucleus: int | None = None) -> Mapping[str, Value]:
        return {**self._parameters.values, "DBID": self._dbid}

    def outside_changes(self) -> Sequence[Change]:
        taken, self._outside = self._outside, []
        return taken

    def check(self, steps: Sequence[tuple[Mapping[str, Value], int | None]]) -> None:
        for values, nucleus in steps:
            self._require_allow_changes()
            if nucleus is not None:
                raise InputError("NUCLEUS does not apply to Adabas on Linux, Unix and Windows")
            self._parameters.check(values)

    def change(self, values: Mapping[str, Value], nucleus: int | None = None) -> Applied:
        self.check([(values, nucleus)])
        self._note(self._parameters.notice_changes(at_once=True))  # so that UNDO has the true value
        return self._parameters.apply(values)

    def check_operation(self, name: str, argument: str) -> None:
        self._require_allow_changes()
        _user_number(name, argument)

    def operate(self, name: str, argument: str) -> Sequence[str]:
        """Stops a user, unless its number has passed to another since the user queue was shown."""
        self._require_allow_changes()
        number, path = _user_number(name, argument), f"{self._poller.base}/userqueue"
        users, _ = fetch(self._client, path, replies.user_queue, STANDARD_TIMES)
        if (user := users.get(number)) is None:
            raise InputError(f"there is no user {number}; it may have left")
        if (self._sampler.activity.users or {}).get(number, user) != user:
            raise InputError(f"user {number} has left, and another session has its number now")
        reply, _ = self._client.ask("DELETE", f"{path}/{number}")
        self._poller.forget()
        who = f" ({user.login})" if user.login else ""
        answer = self._client.quote(reply.part("Status").text("Message"))
        said = [f"The server says: {answer}"] if answer else []
        return [f"Adabas was asked to stop user {number}{who}", *said]

    def close(self) -> None:
        self._client.close()

    def _note(self, differences: Differences) -> None:
        for name, (old, new) in differences.items():
            self._outside.append(Change(self.now(), _OUTSIDER, name, old, new))

    def _require_allow_changes(self) -> None:
        if not self._allow_changes:
            raise InputError(_ONLY_WATCHES)


def _chosen_database(client: Client) -> Database:
    address = client.address
    databases = sorted(fetch(client, DATABASES, replies.databases)[0], key=lambda each: each.dbid)
    for database in databases:
        if database.dbid == address.dbid:
            return database
    if not databases:
        raise RunError(f"The server {address.server} lists no database")
    menu = Menu(
        f"Databases at {address.server}",
        ("Id", "Name", "State", "Version"),
        [
            Choice(f"{address.url}/{d.dbid}", (str(d.dbid), d.name, _STATES[d.active], d.version))
            for d in databases
        ],
    )
    example = f"add its id to the address, as in adabas:{menu.choices[0].argument}"
    if address.dbid is None:
        raise ChoiceNeededError(f"Choose a database, and {example}", menu)
    problem = f"The server {address.server} has no database {address.dbid}. It has these:"
    raise InputError("\n".join([problem, *menu.lines()]))


def _user_number(operation: str, argument: str) -> int:
    """Lists show the number with thousands commas, so it may be typed with them."""
    if not re.fullmatch("[0-9]{1,9}|[0-9]{1,3}(,[0-9]{3}){1,2}", argument):
        raise InputError(f"write {operation}=USER, with a user's number, not {quoted(argument)}")
    return int(argument.replace(",", ""))


def _in_clear(address: Address) -> str:
    return (
        f"The login goes to {address.host} unencrypted, so others on the network can read it. "
        "Use https:// and the server's TLS port"
    )
