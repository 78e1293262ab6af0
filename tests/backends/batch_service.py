"""A batch API on loopback. All that it takes and gives is checked against the client's types."""

import json
import random

from aiohttp import web
from openai.types import Batch, BatchCreateParams, FileObject
from pydantic import TypeAdapter

from tests.loopback import error

EXPIRED = {"code": "batch_expired", "message": "This request could not be executed in time."}


def checked(kind, fields):
    kind.model_validate(fields, strict=True)
    assert fields.keys() <= kind.model_fields.keys()
    return fields


class BatchService:
    def __init__(self, respond):
        self.respond = respond
        """From a line's body to its response, or to None for a line that is never reached."""
        self.files = {}
        self.batches = {}
        self.jobs = []
        """The lines of each batch."""
        self.keys = set()
        self.is_held = False
        self.ending = lambda lines: {}
        """Fields that override those of a batch that has ended."""
        self.after_start = lambda: None
        """It may return a response to send in place of the new batch."""
        self.routes = [
            web.post("/v1/files", self.upload),
            web.get("/v1/files/{id}/content", self.content),
            web.post("/v1/batches", self.create),
            web.get("/v1/batches", self.list),
            web.get("/v1/batches/{id}", self.retrieve),
        ]

    @property
    def sizes(self):
        return list(map(len, self.jobs))

    def store(self, content):
        self.files[name := f"file-{len(self.files)}"] = content
        return name

    async def upload(self, request):
        self.keys.add(request.headers.get("Authorization"))
        form = await request.post()
        assert form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl")
        content = form["file"].file.read()
        fields = {"id": self.store(content), "bytes": len(content), "created_at": 1}
        fields |= {"filename": "x", "object": "file", "purpose": "batch", "status": "uploaded"}
        return web.json_response(checked(FileObject, fields))

    async def content(self, request):
        return web.Response(body=self.files[request.match_info["id"]])

    async def create(self, request):
        self.keys.add(request.headers.get("Authorization"))
        given = TypeAdapter(BatchCreateParams).validate_python(await request.json())
        lines = list(map(json.loads, self.files[given["input_file_id"]].splitlines()))
        assert {(line["method"], line["url"]) for line in lines} == {("POST", given["endpoint"])}
        assert len({line["custom_id"] for line in lines}) == len(lines)
        name = f"batch_{len(self.jobs)}"
        batch = {"id": name, "object": "batch", "created_at": 1, "status": "validating", **given}
        self.batches[name] = batch, lines
        self.jobs.append(lines)
        return self.after_start() or web.json_response(checked(Batch, batch))

    async def list(self, request):
        """Oldest first and one to a page, which is the hardest to search."""
        self.keys.add(request.headers.get("Authorization"))
        names, after = list(self.batches), request.query.get("after")
        rest = names[names.index(after) + 1 :] if after else names
        page = [checked(Batch, self.batches[name][0]) for name in rest[:1]]
        return web.json_response({"object": "list", "data": page, "has_more": len(rest) > 1})

    async def retrieve(self, request):
        if request.match_info["id"] not in self.batches:
            return error(404, "No batch found")
        batch, lines = self.batches[request.match_info["id"]]
        if batch["status"] == "validating":
            counts = {"completed": 0, "failed": 0, "total": len(lines)}
            batch |= {"status": "in_progress", "request_counts": counts}
        elif batch["status"] == "in_progress" and not self.is_held:
            ending = self.ending(lines)
            batch |= ending if ending.get("status") == "failed" else self.finish(lines) | ending
        return web.json_response(checked(Batch, batch))

    def finish(self, lines):
        files, status = {"output_file_id": [], "error_file_id": []}, "completed"
        for line in random.Random(0).sample(lines, len(lines)):
            result = {"id": "r", "custom_id": line["custom_id"], "response": None, "error": None}
            if (response := self.respond(line["body"])) is None:
                result["error"], status = EXPIRED, "expired"
            else:
                body = json.loads(response.body)
                result["response"] = {"status_code": response.status, "body": body}
            is_good = response is not None and response.status == 200
            files["output_file_id" if is_good else "error_file_id"].append(json.dumps(result))
        ids = {name: self.store("\n".join(rows).encode()) for name, rows in files.items() if rows}
        return ids | {"status": status}
