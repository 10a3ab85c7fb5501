"""Django's own admin site, unmodified, with a few users."""

import socket
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from .service import eventually, free_port

PASSWORD = "correct-horse-battery"
USERS = [
    ("ada", "Ada", "Lovelace"),
    ("adam", "Adam", "Smith"),
    ("grace", "Grace", "Hopper"),
    ("alan", "Alan", "Turing"),
    ("alice", "Alice", "Hopper"),
]
SEED = f"""
from django.contrib.auth.models import User
User.objects.create_superuser("root", "root@example.com", {PASSWORD!r})
for name, first, last in {USERS!r}:
    User.objects.create_user(name, name + "@example.com", first_name=first, last_name=last, is_staff=name == "grace")
"""


class DjangoAdmin:
    def __enter__(self):
        self.temporary = tempfile.TemporaryDirectory(prefix="errand-test-django-")
        self.folder, port = Path(self.temporary.name), free_port()
        subprocess.run([sys.executable, "-m", "django", "startproject", "shop", self.folder], check=True)
        with (self.folder / "shop/settings.py").open("a") as settings:
            settings.write("PASSWORD_HASHERS = ['django.contrib.auth.hashers.MD5PasswordHasher']\n")
        manage = [sys.executable, self.folder / "manage.py"]
        subprocess.run([*manage, "migrate"], check=True, capture_output=True)
        subprocess.run([*manage, "shell", "-c", SEED], check=True, capture_output=True)
        self.process = subprocess.Popen(
            [*manage, "runserver", "--noreload", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.url = f"http://127.0.0.1:{port}/admin/"

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        eventually(listens)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.temporary.cleanup()

    def sql(self, statement):
        return sqlite3.connect(self.folder / "db.sqlite3").execute(statement).fetchall()
