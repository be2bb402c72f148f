"""A Synapse that talks to no other server."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import Process, free_port, is_listening, wait_for

NAME = "teosel.test"
UNLIMITED = {"per_second": 1000, "burst_count": 1000}


class Homeserver:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="teosel-synapse-"))
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.configure()
        command = [sys.executable, "-m", "synapse.app.homeserver", "-c", "config.yaml"]
        subprocess.run(
            [*command, "--generate-keys"],
            cwd=self.folder,
            check=True,
            capture_output=True,
        )
        self.server = Process(command, self.folder / "synapse.out")
        wait_for("Synapse", lambda: is_listening(self.port))

    def configure(self, **changes: object) -> None:
        listener = {
            "port": self.port,
            "bind_addresses": ["127.0.0.1"],
            "type": "http",
            "resources": [{"names": ["client"]}],
        }
        config = {
            "server_name": NAME,
            "listeners": [listener],
            "database": {"name": "sqlite3", "args": {"database": "synapse.db"}},
            "media_store_path": "media",
            "signing_key_path": "signing.key",
            "macaroon_secret_key": "test",
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            "presence": {"enabled": False},
            "caches": {"sync_response_cache_duration": 0},
            "rc_message": UNLIMITED,
            "rc_registration": UNLIMITED,
            "rc_room_creation": UNLIMITED,
            "rc_joins_per_room": UNLIMITED,
            "rc_joins": {"local": UNLIMITED},
            "rc_login": dict.fromkeys(("address", "account"), UNLIMITED),
            "rc_invites": dict.fromkeys(
                ("per_room", "per_user", "per_issuer"), UNLIMITED
            ),
        }
        (self.folder / "config.yaml").write_text(json.dumps(config | changes))

    def stop(self) -> None:
        self.server.stop()

    def start(self, **changes: object) -> None:
        self.configure(**changes)
        self.server.start()
        wait_for("Synapse", lambda: is_listening(self.port))

    def restart(self, **changes: object) -> None:
        self.stop()
        self.start(**changes)

    def close(self) -> None:
        self.server.kill()
        shutil.rmtree(self.folder)
