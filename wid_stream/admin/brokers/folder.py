"""The folder that the broker reads: private, replaced a whole file at a time, and kept in step with the accounts."""

import os
import shlex
import shutil
import stat
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
from filelock import FileLock

from wid_stream.admin import accounts
from wid_stream.admin.brokers.plan import Plan
from wid_stream.admin.brokers.texts import account_texts, server_texts
from wid_stream.db.store import Store
from wid_stream.errors import UserError
from wid_stream.settings import Settings

PLAN = "plan.json"
RELOAD_PATIENCE = 120  # seconds


class BrokerFolder:
    """The broker's files for one store."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.path, self.store = settings.broker_folder or settings.data / "broker", store
        self._reload = settings.broker_reload

    def plan(self) -> Plan | None:
        """What `broker-config` last set up here."""
        try:
            plan = msgspec.json.decode((self.path / PLAN).read_bytes(), type=Plan)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError:
            raise UserError(f"{self.path / PLAN} is damaged; delete it, and run `wid-stream broker-config`") from None
        if plan.site != self.store.id:
            raise UserError(
                f"{self.path} holds the accounts of another store, which would all be lost. "
                "Check --data and --config, or else empty that folder and run `wid-stream broker-config`"
            )
        return plan

    def prepare(self, group: str | None) -> None:
        """Make the folder. With `group`, its files are shared with that group, and with nobody else."""
        self.path.mkdir(mode=0o700, exist_ok=True)
        # Hidden files are ours, from a run that was cut short.
        if not self.plan() and any(self.path.glob("[!.]*")) and not any(self.path.glob(".lock")):
            raise UserError(f"{self.path} holds other files; give the broker a broker_folder of its own")
        if group:
            try:
                shutil.chown(self.path, group=group)
            except LookupError:
                raise UserError(f"there is no group {group!r}") from None
            self.path.chmod(0o2750)

    def set_up(self, plan: Plan) -> list[Path]:
        """Write all the files, and return those that the nodes are started with."""
        if old := self.plan():
            plan = msgspec.structs.replace(plan, route_password=old.route_password)  # so nodes can restart in turn
        servers = server_texts(plan, self.path)
        with self._lock():
            self._write(self._account_texts(plan) | servers | {PLAN: msgspec.json.encode(plan).decode()})
            if old:
                for name in {*server_texts(old, self.path), *account_texts(old, [])}:
                    if name not in servers | account_texts(plan, []):
                        (self.path / name).unlink(missing_ok=True)
        return [self.path / name for name in servers]

    def update(self, plan: Plan) -> None:
        """Write the files of accounts again."""
        with self._lock():
            self._write(self._account_texts(plan))

    def is_current(self, plan: Plan) -> bool:
        """Whether the files hold the store's accounts."""
        texts = self._account_texts(plan)
        return all((self.path / name).read_text("utf-8") == text for name, text in texts.items())

    def reload(self) -> bool:
        """Run the command in the setting `broker_reload`. False if there is none."""
        if not self._reload:
            return False
        try:
            subprocess.run(shlex.split(self._reload), stdout=2, check=True, timeout=RELOAD_PATIENCE)
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise UserError(
                f"the change is saved, but NOT IN FORCE until the broker reloads, and broker_reload failed: {error}"
            ) from None
        return True

    def _lock(self) -> FileLock:
        (self.path / ".lock").touch(mode=0o600)
        self._set_owner(self.path / ".lock")
        return FileLock(self.path / ".lock")

    def _account_texts(self, plan: Plan) -> dict[str, str]:
        return account_texts(plan, accounts.in_force(self.store))

    def _write(self, texts: dict[str, str]) -> None:
        for name, text in texts.items():
            with NamedTemporaryFile("w", encoding="utf-8", dir=self.path, prefix=".", delete=False) as file:
                try:
                    file.write(text)
                    file.flush()
                    os.fsync(file.fileno())
                    self._set_owner(Path(file.name))
                    Path(file.name).replace(self.path / name)
                finally:
                    Path(file.name).unlink(missing_ok=True)

    def _set_owner(self, file: Path) -> None:
        """Give a file to the folder's owner, even when root writes it."""
        folder = self.path.stat()
        if os.name == "posix" and os.geteuid() == 0:
            os.chown(file, folder.st_uid, folder.st_gid)
        file.chmod(0o640 if folder.st_mode & stat.S_ISGID else 0o600)
