"""What can go wrong. Each error has the service's stable `code`."""

import httpx

from . import models


class ErrandError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{message} ({code})")
        self.code, self.message = code, message

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle would call the class with `args`, which are not the constructor's."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class ApiError(ErrandError):
    """The service refused a request."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(code, message)
        self.status = status


class Unauthorized(ApiError):
    """The key is wrong or revoked."""


class NotFound(ApiError):
    """The project has no such thing."""


class Conflict(ApiError):
    """The state of a session or run does not allow it."""


class InvalidRequest(ApiError):
    """The message names the field."""


class Busy(ApiError):
    """There was still no room after the retries."""


class ActionFailed(ErrandError):
    """An action did not happen. `result` has the page as it now is."""

    def __init__(self, failure: models.Failure, result: models.ActionResult) -> None:
        super().__init__(failure.code, failure.message)
        self.result = result


class RunFailed(ErrandError):
    """A run failed or was cancelled."""

    def __init__(self, failure: models.Failure, run: models.Run) -> None:
        super().__init__(failure.code, failure.message)
        self.run = run


def refusal(response: httpx.Response) -> ApiError:
    status = response.status_code
    problem = response.json() if "problem+json" in response.headers.get("content-type", "") else {}
    kind = {401: Unauthorized, 404: NotFound, 409: Conflict, 422: InvalidRequest, 429: Busy}.get(status, ApiError)
    return kind(status, problem.get("code", "http_error"), problem.get("detail", f"the server answered {status}"))
