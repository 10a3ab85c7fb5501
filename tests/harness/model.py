"""A scripted chat-completions server. It knows nothing but the prompts that it is sent."""

import json
import re

from .site import Gate, Response, Site


def prompt_of(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def ref_in(text, name, row=""):
    """The ref of the last element with this name, on a line that holds `row`."""
    lines = "\n".join(line for line in text.splitlines() if row in line)
    found = re.findall(rf"{re.escape(json.dumps(name, ensure_ascii=False))} \[ref=(\w+)\]", lines)
    assert found, f"no element named {name!r} in:\n{text[-3000:]}"
    return found[-1]


def act(kind, name=None, row="", **fields):
    """An action on the element with this name in the prompt."""
    return lambda prompt: {"type": kind, **({"ref": ref_in(prompt, name, row)} if name is not None else {}), **fields}


def done(answer="done", success=True, **fields):
    if "output" in fields:
        fields.setdefault("selection", "all")
    return act("done", success=success, answer=answer, **fields)


def reply(*actions, **fields):
    return lambda prompt: {**fields, "actions": [action(prompt) for action in actions]}


class Model(Site):
    """Each entry of a script is a reply, an action, a Response, or a function of the prompt. The last repeats."""

    def __init__(self):
        super().__init__({"/v1/chat/completions": self.complete})
        self.play(done())

    @property
    def settings(self):
        return {"ERRAND_MODEL": "compatible/scripted", "ERRAND_MODEL_BASE_URL": f"{self.url}/v1"}

    def play(self, *script, insists=True):
        """If it `insists`, it answers a doubt about its result by sending the same `done`, outside its script."""
        self.insists, self.claim = insists, None
        for entry in getattr(self, "whole", ()):
            if isinstance(entry, Gate):
                entry.open()
        self.whole, self.script, self.bodies = script, list(script), []

    @property
    def prompts(self):
        return [prompt_of(body) for body in self.bodies]

    def next(self, body):
        last_step = re.findall(r"^\d+\. .*", prompt_of(body).split("<page-")[0], re.M)[-1:]
        if self.insists and self.claim and "FAILED: not verified" in "".join(last_step):
            return {"actions": [self.claim]}
        self.bodies.append(body)
        answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        while callable(answer):
            answer = answer(prompt_of(body))
        answer = {"actions": [answer]} if isinstance(answer, dict) and "type" in answer else answer
        actions = answer.get("actions") if isinstance(answer, dict) else None
        self.claim = actions[-1] if isinstance(actions, list) and actions else None
        return answer

    def complete(self, request):
        try:
            answer = self.next(request.json)
        except AssertionError as error:
            return Response(
                {"error": {"message": "the script cannot go on: " + str(error)[:80] + str(error)[-450:]}}, 403
            )
        return answer if isinstance(answer, Response) else self.completion(answer)

    @staticmethod
    def completion(answer, finish_reason="stop"):
        message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
        usage = {
            "prompt_tokens": 100,
            "completion_tokens": 10,
            "total_tokens": 110,
            "prompt_tokens_details": {"cached_tokens": 40},
        }
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        return Response(
            {
                "id": "scripted",
                "object": "chat.completion",
                "created": 0,
                "model": "scripted",
                "choices": [choice],
                "usage": usage,
            }
        )
