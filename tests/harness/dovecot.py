"""Debian's Dovecot with one mailbox."""

import grp
import imaplib
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from .service import eventually, free_port


class Dovecot:
    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="errand-test-mail-")), free_port()
        self.folder.chmod(0o777)
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        program = shutil.which("dovecot", path="/usr/sbin:/usr/bin")
        if subprocess.run([program, "--version"], capture_output=True, text=True).stdout.startswith("2.3"):
            own = f"""mail_location = maildir:{self.folder}/mail
                passdb {{\n driver = static\n args = password=secret\n}}
                userdb {{\n driver = static\n args = uid={user.pw_uid} gid={user.pw_gid}\n}}"""
        else:
            own = f"""dovecot_config_version = 2.4.0\ndovecot_storage_version = 2.4.0
                mail_driver = maildir\nmail_path = {self.folder}/mail\nmail_uid = {user.pw_uid}\nmail_gid = {user.pw_gid}
                passdb static {{\n password = secret\n}}"""
        (self.folder / "conf").write_text(f"""{own}
            base_dir = {self.folder}/run\nstate_dir = {self.folder}/state\nlog_path = {self.folder}/log
            protocols = imap\nlisten = 127.0.0.1\nssl = no\nfirst_valid_uid = 1
            default_login_user = {user.pw_name}\ndefault_internal_user = {user.pw_name}
            default_internal_group = {grp.getgrgid(user.pw_gid).gr_name}
            service anvil {{\n chroot =\n}}
            service imap-login {{\n chroot =\n inet_listener imap {{\n port = {self.port}\n}}\n}}
        """)
        self.process = subprocess.Popen([program, "-F", "-c", self.folder / "conf"])
        self.settings = {
            "ERRAND_IMAP_URL": f"imap://127.0.0.1:{self.port}",
            "ERRAND_IMAP_ADDRESS": "agents@example.com",
            "ERRAND_IMAP_PASSWORD": "secret",
        }
        eventually(self._connect)
        return self

    def _connect(self):
        assert self.process.poll() is None
        try:
            return imaplib.IMAP4("127.0.0.1", self.port)
        except OSError:
            return None

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def deliver(self, message):
        with self._connect() as imap:
            imap.login("agents@example.com", "secret")
            assert imap.append("INBOX", None, None, message.as_bytes())[0] == "OK"
