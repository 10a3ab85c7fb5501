"""Outputs in the caller's own types, events and webhooks."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from pydantic import TypeAdapter
from standardwebhooks import Webhook

from . import models

T = TypeVar("T")
# Anything that Pydantic can validate, or a JSON Schema.
Format = type[T] | dict[str, Any] | None


def schema_of(response_format: Format[T]) -> dict[str, Any] | None:
    if response_format is None or isinstance(response_format, dict):
        return response_format
    return TypeAdapter(response_format).json_schema()


def typed(output: Any, response_format: Format[T]) -> T:
    if response_format is None or isinstance(response_format, dict):
        return cast(T, output)
    # As JSON, since a strict model takes a date or a decimal from a string only there.
    return TypeAdapter(response_format).validate_json(json.dumps(output))


@dataclass
class Result(Generic[T]):
    """A run that succeeded. `verified` says whether code could confirm it from the pages."""

    output: T
    answer: str | None
    verified: bool
    run: models.Run


@dataclass
class Scraped(Generic[T]):
    output: T
    markdown: str
    page: models.Scraped


@dataclass
class Event:
    id: int
    name: str
    data: Any


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> models.Run:
    """The run in a webhook. Raises unless the project's `webhook_secret` signed this body just now."""
    return models.Run.model_validate(Webhook(secret).verify(body, dict(headers))["data"])
