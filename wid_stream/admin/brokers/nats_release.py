"""Which releases of NATS enforce the accounts' rights.

Earlier ones let an MQTT client past them under `$MQTT.>` (GHSA-jxxm-27vp-c3m5). MQTT does not tell a server's release,
so only the program on this machine can be asked.
"""

import os
import re
import shutil
import subprocess

REQUIREMENT = "every node needs NATS 2.11.15, 2.12.6 or later, since earlier releases let a pen past its rights"


def installed_release() -> tuple[int, ...] | None:
    """That of this machine's nats-server, if it has one."""
    if not (program := shutil.which("nats-server", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))):
        return None
    printed = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    found = re.search(r"v(\d+)\.(\d+)\.(\d+)", printed)
    return tuple(map(int, found.groups())) if found else None


def is_mended(release: tuple[int, ...]) -> bool:
    """Whether a release has the fix."""
    return release >= (2, 12, 6) or (2, 11, 15) <= release < (2, 12)
