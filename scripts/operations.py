"""Writes a method for every operation of the OpenAPI document, in each SDK's language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

Schema = dict[str, Any]
JSON = "application/json"
# For each method that is written by hand: the request, and the fields that it takes by name.
OPTIONS = {
    "RunOptions": ("RunRequest", "task response_format tools files"),
    "FunctionOptions": ("NewFunction", "run_id name parameters"),
    "FunctionCallOptions": ("CallOptions", "inputs"),
    "CredentialOptions": ("NewCredential", "url"),
    "PageOptions": ("ScrapeRequest", "response_format"),
    "ScrapeOptions": ("NewScrape", "url response_format"),
    "CrawlOptions": ("NewCrawl", "url response_format"),
    "MapOptions": ("MapRequest", "url"),
}


@dataclass
class Operation:
    name: str
    summary: str
    method: str
    path: str
    path_parameters: list[Schema]
    query: list[Schema]
    body: str | None
    sends_file: bool
    takes_text: bool
    # pages, list, model, json, events, text, bytes or nothing
    answer: str
    model: str


def named(schema: Schema) -> str:
    return str(schema.get("$ref", "")).split("/")[-1]


def answer_of(content: Schema, is_paged: bool) -> tuple[str, str]:
    if JSON in content:
        model = named(content[JSON]["schema"])
        if model.startswith("List_"):
            return "pages" if is_paged else "list", model.removeprefix("List_")
        return "model" if model else "json", model
    if "text/event-stream" in content:
        return "events", ""
    return ("text" if "text" in next(iter(content)) else "bytes") if content else "nothing", ""


def operations(document: Schema) -> Iterator[Operation]:
    """All but WebSockets. One that has other formats than JSON also gets `NAME_as`, which returns the bytes."""
    for path, methods in document["paths"].items():
        for method, described in methods.items():
            if "101" in described["responses"]:
                continue
            content = next(answer for code, answer in described["responses"].items() if code[0] == "2").get(
                "content", {}
            )
            sent, parameters = described.get("requestBody", {}).get("content", {}), described.get("parameters", [])
            query = {each["name"]: each for each in parameters if each["in"] == "query"}
            answer, model = answer_of(content, query.pop("cursor", None) is not None)
            file_format = query.pop("format", None)
            operation = Operation(
                described["operationId"],
                described["summary"],
                method.upper(),
                path.removeprefix("/v1") if path.startswith("/v1") else f"/..{path}",
                [each for each in parameters if each["in"] == "path"],
                list(query.values()),
                named(sent[JSON]["schema"]) if JSON in sent else None,
                "multipart/form-data" in sent,
                "text/csv" in sent,
                answer,
                model,
            )
            yield operation
            if file_format:
                required = [file_format | {"required": True}]
                yield replace(operation, name=f"{operation.name}_as", answer="bytes", query=required)


def request_types(document: Schema) -> Schema:
    """A document with only what is sent, and the `OPTIONS`."""
    schemas = document["components"]["schemas"]

    def fields(schema: Schema) -> Schema:
        schema = schemas[named(schema)] if "$ref" in schema else schema
        parts = [*map(fields, schema.get("allOf", [])), schema.get("properties", {})]
        return {name: field for part in parts for name, field in part.items()}

    def options(properties: Schema, taken: str) -> Schema:
        return {
            "type": "object",
            "properties": {name: properties[name] for name in properties if name not in taken.split()},
        }

    kept = {name: options(fields(schemas[request]), taken) for name, (request, taken) in OPTIONS.items()}
    runs = next(operation for operation in operations(document) if operation.name == "list_runs")
    kept["RunFilters"] = options({each["name"]: each["schema"] for each in runs.query}, "")
    kept |= {operation.body: schemas[operation.body] for operation in operations(document) if operation.body}
    while missing := set(re.findall(r"#/components/schemas/(\w+)", str(kept))) - kept.keys():
        kept |= {name: schemas[name] for name in missing}
    return document | {"paths": {}, "components": {"schemas": dict(sorted(kept.items()))}}


def python_type(schema: Schema, schemas: Schema) -> str:
    schema = schemas.get(named(schema), schema)
    if "enum" in schema:
        return f"Literal{schema['enum']}"
    kinds = {"integer": "int", "number": "float", "boolean": "bool"}
    return next((kinds[kind] for kind in kinds if kind in schema.get("type", "")), "str")


def python_method(operation: Operation, schemas: Schema) -> str:
    def local(parameter: Schema) -> str:
        return "from_" if parameter["name"] == "from" else str(parameter["name"])

    def declared(parameter: Schema) -> str:
        default = "" if parameter.get("required") else " | None = None"
        return f"{local(parameter)}: {python_type(parameter['schema'], schemas)}{default}"

    taken, sent = ["self", *map(declared, operation.path_parameters)], []
    if operation.body:
        taken.append(f"body: options.{operation.body}{' | str' if operation.takes_text else ''}")
        sent.append(
            "**({'content': body} if isinstance(body, str) else {'json': body})"
            if operation.takes_text
            else "json=body"
        )
    if operation.sends_file:
        taken.append("file: str | Path")
        sent.append("files={'file': (Path(file).name, Path(file).read_bytes())}")
    query = "{" + ", ".join(f"{each['name']!r}: {local(each)}" for each in operation.query) + "}"
    if operation.query:
        taken += ["*", *map(declared, operation.query)]
        sent.insert(0, f"params={query}")
    path = "f" * bool(operation.path_parameters) + repr(re.sub(r"{(\w+)}", r"{segment(\1)}", operation.path))
    model = f"models.{operation.model}"
    response = f"(await self._transport.send({', '.join([repr(operation.method), path, *sent])}))"
    returned, body = {
        "pages": (f"AsyncIterator[{model}]", f"return self._transport.items({model}, {path}, **{query})"),
        "events": ("AsyncIterator[Event]", f"return self._transport.events({path}, after or 0)"),
        "list": (f"list[{model}]", f"return [{model}.model_validate(item) for item in {response}.json()['items']]"),
        "model": (model, f"return {model}.model_validate_json({response}.content)"),
        "json": ("Any", f"return {response}.json()"),
        "text": ("str", f"return {response}.text"),
        "bytes": ("bytes", f"return {response}.content"),
        "nothing": ("None", response),
    }[operation.answer]
    start = "def" if operation.answer in ("pages", "events") else "async def"
    return f'    {start} {operation.name}({", ".join(taken)}) -> {returned}:\n        """{operation.summary}."""\n        {body}\n'


def python_api(document: Schema) -> str:
    return """
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Literal

from .. import models, options
from ..results import Event
from .transport import AsyncTransport, segment

class AsyncApi:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

""" + "\n".join(python_method(operation, document["components"]["schemas"]) for operation in operations(document))


def typescript_method(operation: Operation) -> str:
    types = {
        each["name"]: "number" if each["schema"].get("type") == "integer" else "string"
        for each in operation.path_parameters
    }
    taken, body = [f"{name}: {kind}" for name, kind in types.items()], "undefined"
    if operation.body:
        taken.append(f'body: Schemas["{operation.body}"]{" | string" if operation.takes_text else ""}')
        body = "body"
    if operation.sends_file:
        taken.append("file: File")
        body = "formOf(file)"
    path = "`" + re.sub(r"{(\w+)}", r"${encodeURIComponent(\1)}", operation.path) + "`"
    if operation.query:
        names = " | ".join(f'"{each["name"]}"' for each in operation.query)
        default = "" if any(each.get("required") for each in operation.query) else " = {}"
        taken.append(f'query: Pick<Query<"{operation.name.removesuffix("_as")}">, {names}>{default}')
    query = "query" if operation.query else "{}"
    address = f"withQuery({path}, query)" if operation.query else path
    model, call = f'Schemas["{operation.model}"]', f'("{operation.method}", {address}, {body})'
    returned, value = {
        "pages": (f"AsyncGenerator<{model}>", f"this.transport.items({path}, {query})"),
        "events": (
            "AsyncGenerator<{ id: number; name: string; data: unknown }>",
            f"this.transport.events({path}, query.after ?? 0)",
        ),
        "list": (
            f"Promise<{model}[]>",
            f"this.transport.call<{{ items: {model}[] }}>{call}.then((page) => page.items)",
        ),
        "model": (f"Promise<{model}>", f"this.transport.call{call}"),
        "json": ("Promise<unknown>", f"this.transport.call{call}"),
        "text": ("Promise<string>", f"this.transport.send{call[:-1]}, (response) => response.text())"),
        "bytes": ("Promise<Uint8Array>", f"this.transport.bytes({address})"),
        "nothing": ("Promise<void>", f"this.transport.call{call}"),
    }[operation.answer]
    name = re.sub(r"_(\w)", lambda match: match[1].upper(), operation.name)
    return f"/** {operation.summary}. */\n{name}({', '.join(taken)}): {returned} {{ return {value}; }}\n"


def typescript_api(document: Schema) -> str:
    methods = "\n".join(map(typescript_method, operations(document)))
    return f"""
import type {{ Schemas }} from "./errors.js";
import type {{ operations }} from "./schema.js";
import {{ formOf, type Transport, withQuery }} from "./transport.js";

type Query<Name extends keyof operations> = NonNullable<operations[Name]["parameters"]["query"]>;

export class Api {{
constructor(private transport: Transport) {{}}

{methods}}}
"""
