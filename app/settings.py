"""Everything that an operator can set, each as the environment variable `CROSSVIEW_<NAME>`."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.mqtt.settings import BrokerKey, BrokerUrl, TopicPrefix
from app.webhooks.hosts import check_entries
from crossview.models.detector import DEFAULT_DETECTOR, DetectorName


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Section(BaseSettings):
    """A group of settings. A feature with settings of its own subclasses this."""

    model_config = SettingsConfigDict(env_prefix="CROSSVIEW_", env_ignore_empty=True, frozen=True)


class Settings(Section):
    data_dir: Path = user_data_path("crossview")
    database_url: str | None = Field(default=None, repr=False)  # by default, SQLite in `data_dir`
    storage_url: str | None = Field(default=None, repr=False)  # by default, a folder in `data_dir`
    device: Literal["auto", "cpu", "cuda"] = "auto"
    models_dir: Path | None = None
    detector: DetectorName = DEFAULT_DETECTOR
    precise: bool = False  # compute in 32 bits even where the hardware is faster in 16
    threads: PositiveInt = 1  # of each worker
    cache_bytes: ByteSize = ByteSize(10**9)  # of features, in each process
    cors_origins: CommaList = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    webhook_hosts: Annotated[CommaList, AfterValidator(check_entries)] = []  # each HOST or HOST:PORT
    mqtt_url: BrokerUrl | None = Field(default=None, repr=False)
    mqtt_key: BrokerKey = Field(default="", repr=False)
    mqtt_prefix: TopicPrefix = "crossview"
    mqtt_discovery_prefix: TopicPrefix = "homeassistant"

    max_upload_bytes: ByteSize = ByteSize(16 * 10**9)
    max_duration_s: PositiveFloat = 24 * 3600
    max_side_px: PositiveInt = 8192
    max_people_per_frame: PositiveInt = 100
    max_queued_clips: PositiveInt = 10_000
    max_requests_per_s: PositiveFloat = 500  # of each key, in each API process
    min_free_bytes: ByteSize = ByteSize(100 * 10**6)  # left for the database, so that deleting still works

    decoder_timeout_s: PositiveFloat = 600  # for a piece of analysis, which takes a few seconds
    worker_timeout_s: PositiveFloat = 20  # of silence, before a worker's jobs go to the others
