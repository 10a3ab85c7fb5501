"""A real S3-compatible server: MinIO."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from .service import ROOT, eventually, free_port


class Bucket:
    def __init__(self):
        self.temporary, self.address = tempfile.TemporaryDirectory(), f"127.0.0.1:{free_port()}"
        self.folder = Path(self.temporary.name)

    def settings(self, prefix="errand"):
        return {
            "ERRAND_BLOB_URL": f"s3://blobs/{prefix}",
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": "only-for-tests",
        }

    def __enter__(self):
        (self.folder / "data/blobs").mkdir(parents=True)
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.temporary.cleanup()

    def start(self):
        env = {"MINIO_ROOT_USER": "tester", "MINIO_ROOT_PASSWORD": "only-for-tests", "MINIO_UPDATE": "off"}
        env |= {"MINIO_BROWSER": "off", "HOME": str(self.folder), "PATH": os.environ["PATH"]}
        command = [ROOT / ".cache/minio/bin/minio", "server", "--address", self.address, self.folder / "data"]
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(self._is_ready)
        return self

    def _is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{self.address}/minio/health/cluster", trust_env=False).is_success

    def stop(self):
        self.process.kill()
        self.process.wait()

    def objects(self, prefix="errand"):
        return [path.parent.name for path in (self.folder / "data/blobs" / prefix).glob("*/xl.meta")]
