"""Settings, from flags, then the environment, then a TOML file. docs/settings.md describes each."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import AnyUrl, Field, UrlConstraints, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from wid_stream.errors import UserError

Port = Annotated[int, Field(ge=0, le=65535)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
BrokerUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["mqtt"], host_required=True, default_port=1883)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WID_STREAM_", extra="forbid", frozen=True)

    data: Path = user_data_path("wid-stream")
    models: Path | None = None
    recognizer: str = "neural"
    matcher: str | None = None

    broker: BrokerUrl | None = None
    embedded_port: Annotated[int, Field(ge=1, le=65535)] = 1883
    prefix: Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")] = "wid"
    http_port: Port = 8470
    http_host: str = "127.0.0.1"
    console_url: Annotated[str, Field(pattern=r"^https://[a-z0-9.:\[\]-]+/?$")] | None = None
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    behind_proxy: bool = False
    largest_upload_mb: Annotated[int, Field(ge=1, le=64)] = 16

    sufficiency: Annotated[int, Field(ge=1)] = 160
    stranger_rate: Annotated[float, Field(gt=0, lt=0.5)] = 0.005
    false_alarms_per_hour: Annotated[float, Field(gt=0, le=1)] = 1 / 300

    routing: bool = False
    publish_text: bool = False

    idle_seconds: Seconds = 300
    gap_seconds: Seconds = 60
    keep_idle_ink_seconds: Seconds = 3600
    plugin_deadline_seconds: Seconds = 60
    most_sessions: Annotated[int, Field(ge=1)] = 10_000

    @property
    def broker_address(self) -> tuple[str, int]:
        if self.broker is None:
            return "127.0.0.1", self.embedded_port
        return str(self.broker.host).strip("[]"), self.broker.port or 1883


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Without `config`, the file is `settings.toml` in the data folder, if there is one."""
    given = EnvSettingsSource(Settings)() | {name: value for name, value in flags.items() if value is not None}
    path = config or Path(given.get("data", Settings.model_fields["data"].default)) / "settings.toml"
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig")) if config or path.exists() else {}
        saved = {name.lower().replace("-", "_"): value for name, value in saved.items()}
        for name in saved.keys() & {"data", "models", "tls_certificate", "tls_key"}:
            saved[name] = path.parent / Path(str(saved[name])).expanduser()
        settings = Settings(**saved | given)
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path} must be a TOML file in UTF-8: {error}") from None
    except ValidationError as error:
        faults = (
            f"{fault['loc'][0]}: {'there is no such setting' if fault['type'] == 'extra_forbidden' else fault['msg']}"
            for fault in error.errors()
        )
        raise UserError(f"a setting is wrong: {'; '.join(faults)}") from None
    if settings.models and not settings.models.is_dir():
        raise UserError(f"the models folder {settings.models} does not exist")
    if settings.broker and (settings.broker.username or settings.broker.password):
        raise UserError("the broker's address must hold no user or password: process lists would show them")
    return settings
