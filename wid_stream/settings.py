"""Settings, from flags, then the environment, then a TOML file. docs/running.md describes each."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs, urlsplit

from platformdirs import user_data_path
from pydantic import AfterValidator, AnyUrl, BeforeValidator, Field, UrlConstraints, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from wid_stream.errors import UserError
from wid_stream.hosts import is_loopback
from wid_stream.setting_values import Keyword, Rate, read_toml

Port = Annotated[int, Field(ge=0, le=65535)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
BrokerUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["mqtt", "mqtts", "ws", "wss"], host_required=True)]
Listed = BeforeValidator(lambda given: given.replace(",", " ").split() if isinstance(given, str) else given)

MOST_PARTITIONS = 1024
CREDENTIALS = {
    "broker_password_file": "broker-password",
    "broker_key": "broker-key",
    "database_password_file": "database-password",
    "tls_key": "tls-key",
}
PATHS = {"data", "models", "tls_certificate", "broker_ca", "broker_certificate", "broker_folder", *CREDENTIALS}


def _as_origin(given: str) -> str:
    """Spelt as a browser sends it. A page that was loaded from a file sends `null` or `file://`."""
    origin = re.fullmatch(r"(null|file://|[a-z][a-z0-9+.-]*://[a-z0-9_.:\[\]-]+)/?", given.lower())
    if not origin:
        raise ValueError(f"{given!r} is not an origin such as https://app.example.org, with no path and no *")
    return re.sub(r"^(https://.+):443$|^(http://.+):80$", r"\1\2", origin[1])


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WID_STREAM_", extra="forbid", frozen=True)

    data: Path = user_data_path("wid-stream")
    database: Annotated[str, Field(pattern=r"^postgres(ql)?://")] | None = None
    database_password_file: Path | None = None
    partitions: Annotated[int, Field(ge=1, le=MOST_PARTITIONS)] | None = None
    models: Path | None = None
    recognizer: str = "neural"
    matcher: str | None = None

    broker: Annotated[tuple[BrokerUrl, ...], NoDecode, Listed] = ()  # the nodes of one cluster
    broker_user: str | None = None
    broker_password_file: Path | None = None
    broker_ca: Path | None = None
    broker_certificate: Path | None = None
    broker_key: Path | None = None
    broker_folder: Path | None = None
    broker_reload: str | None = None
    embedded_host: str = "127.0.0.1"
    embedded_port: Annotated[int, Field(ge=1, le=65535)] = 1883
    prefix: Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")] = "wid"

    http_port: Port = 8470
    http_host: str = "127.0.0.1"
    console_url: Annotated[str, Field(pattern=r"^https://[a-z0-9.:\[\]-]+/?$")] | None = None
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    behind_proxy: bool = False
    allowed_origins: Annotated[tuple[Annotated[str, AfterValidator(_as_origin)], ...], NoDecode, Listed] = ()
    largest_upload_mb: Annotated[int, Field(ge=1, le=64)] = 16
    log_format: Annotated[Literal["text", "json"], Keyword] = "text"

    sufficiency: Annotated[int, Field(ge=1)] = 160
    stranger_rate: Annotated[float, Field(gt=0, lt=0.5), Rate] = 0.005
    false_alarms_per_hour: Annotated[float, Field(gt=0, le=1), Rate] = 1 / 300

    routing: bool = False
    publish_text: bool = False
    tell_pens: bool = False

    idle_seconds: Seconds = 300
    gap_seconds: Seconds = 60
    keep_idle_ink_seconds: Seconds = 3600
    keep_feed_seconds: Seconds = 86_400
    plugin_deadline_seconds: Seconds = 60
    most_sessions: Annotated[int, Field(ge=1)] = 10_000


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Without `config`, the file is `settings.toml` in the data folder, if there is one."""
    given = EnvSettingsSource(Settings)() | {name: value for name, value in flags.items() if value is not None}
    path = config or Path(given.get("data", Settings.model_fields["data"].default)) / "settings.toml"
    try:
        saved = read_toml(path) if config or path.exists() else {}
        saved = {name.lower().replace("-", "_"): value for name, value in saved.items()}
        for name in saved.keys() & PATHS:
            saved[name] = path.parent / Path(str(saved[name])).expanduser()
        chosen: dict[str, Any] = saved | _systemd_credentials() | given
        settings = Settings(**chosen)
    except OSError as error:
        raise UserError(f"cannot read the settings in {path}: {error.strerror}") from None
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path} must be a TOML file in UTF-8: {error}") from None
    except ValidationError as error:
        faults = (
            f"{fault['loc'][0]}: {'there is no such setting' if fault['type'] == 'extra_forbidden' else fault['msg']}"
            for fault in error.errors()
        )
        raise UserError(f"a setting is wrong: {'; '.join(faults)}") from None
    _check(settings)
    return settings


def _systemd_credentials() -> dict[str, Path]:
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    files = {setting: Path(folder, name) for setting, name in CREDENTIALS.items()} if folder else {}
    return {setting: file for setting, file in files.items() if file.exists()}


def _check(settings: Settings) -> None:
    if settings.models and not settings.models.is_dir():
        raise UserError(f"the models folder {settings.models} does not exist")
    if any(url.username or url.password for url in settings.broker):
        raise UserError("the broker's address must hold no user or password: set broker_user and broker_password_file")
    if settings.database and ((url := urlsplit(settings.database)).password or "password" in parse_qs(url.query)):
        raise UserError("the database's address must hold no password: set database_password_file")
    if settings.partitions and not (settings.database and settings.broker):
        raise UserError("partitions need a PostgreSQL database and a NATS broker; see docs/deployment.md")
    if not is_loopback(settings.embedded_host):
        raise UserError(
            "the embedded broker asks pens for no password, so it listens on loopback only. For pens on a network, "
            "`wid-stream broker-config` sets up Mosquitto with TLS and accounts; see docs/security.md"
        )
