"""An IRC server with Atheme's services.

ngIRCd tells of accounts only through WHOIS. InspIRCd has TLS, SASL, account tags and
playback.
"""

import shutil
import tempfile
from pathlib import Path
from string import Template

import trustme
from processes import Process, free_port, is_listening, wait_for

CONFIGS = Path(__file__).parent / "configs"


class IrcNetwork:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.folder = Path(tempfile.mkdtemp(prefix="teosel-irc-"))
        # The servers will not run as root.
        self.folder.chmod(0o777)
        self.port, tls_port, link_port = free_port(), free_port(), free_port()
        self.url = f"irc://127.0.0.1:{self.port}"
        self.tls_url = f"ircs://localhost:{tls_port}"
        self.authority = self.folder / "authority.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("localhost")
        certificate.cert_chain_pems[0].write_to_path(self.folder / "cert.pem")
        certificate.private_key_pem.write_to_path(self.folder / "key.pem")
        for name in (kind, "atheme"):
            config = Template((CONFIGS / f"{name}.conf").read_text()).substitute(
                kind=kind,
                folder=self.folder,
                port=self.port,
                tls_port=tls_port,
                link_port=link_port,
            )
            (self.folder / f"{name}.conf").write_text(config)
        foreground = "--nodaemon" if kind == "ngircd" else "--nofork"
        self.server = self._run(
            f"/usr/sbin/{kind}", foreground, "--config", f"{self.folder}/{kind}.conf"
        )
        wait_for(kind, lambda: is_listening(self.port))
        self.services = self._run(
            "/usr/bin/atheme-services",
            *("-n", "-c", f"{self.folder}/atheme.conf", "-D", str(self.folder)),
            *("-l", f"{self.folder}/atheme.log", "-p", f"{self.folder}/atheme.pid"),
        )

    def _run(self, *command: str) -> Process:
        log = self.folder / f"{Path(command[0]).name}.out"
        return Process(command, log, shuns_root=True)

    def restart(self) -> None:
        self.server.kill()
        self.server.start()
        wait_for(self.kind, lambda: is_listening(self.port))

    def close(self) -> None:
        self.services.kill()
        self.server.kill()
        shutil.rmtree(self.folder)
