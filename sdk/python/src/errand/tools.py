"""Plain functions as tools for a run's model, and files for a run."""

import base64
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter, validate_call
from pydantic_core import to_jsonable_python

Tool = Callable[..., Any]


def declaration(tool: Tool) -> dict[str, Any]:
    """From its name, its docstring and its annotations."""
    parameters = TypeAdapter[Any](cast(Any, tool)).json_schema()
    return {"name": tool.__name__, "description": inspect.getdoc(tool), "parameters": parameters}


def answer_sync(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """What a tool raises is told to the model, which may try another way."""
    try:
        return {"result": to_jsonable_python(validate_call(tool)(**given))}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


async def answer_async(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    if not inspect.iscoroutinefunction(tool):
        return answer_sync(tool, given)
    try:
        return {"result": to_jsonable_python(await validate_call(tool)(**given))}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def attached(files: Iterable[str | Path]) -> list[dict[str, str]]:
    return [{"name": Path(path).name, "base64": base64.b64encode(Path(path).read_bytes()).decode()} for path in files]
