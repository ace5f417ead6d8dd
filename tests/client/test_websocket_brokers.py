"""The daemon and a pen, with a broker that they reach by WebSocket."""

import shutil
import subprocess
from dataclasses import replace

import pytest
import trustme
from rig import ZOE, Hall, eventually, listening, page_by

from wid_stream import Pen
from wid_stream.client.access import Address, broker_addresses, broker_nodes
from wid_stream.client.trouble import connect_anonymously
from wid_stream.daemon.broker import free_port
from wid_stream.errors import UserError
from wid_stream.settings import Settings, load_settings


def test_each_scheme_has_its_usual_port_and_a_cluster_keeps_to_one_kind():
    assert broker_addresses(Settings(broker="wss://a.test/mqtt?key=1 ws://b.test ws://c.test:9001")) == [
        Address("a.test", 443, True, "/mqtt?key=1"),
        Address("b.test", 80, False, "/"),
        Address("c.test", 9001, False, "/"),
    ]
    with pytest.raises(UserError, match="WebSocket"):
        broker_addresses(Settings(broker="ws://a.test mqtt://b.test"))


class WebSocketHall(Hall):
    """Only the test's own listener uses plain MQTT."""

    def __init__(self, data, scheme):
        super().__init__(data)
        self.websocket_port, self.secure = free_port(), scheme == "wss"
        self.url = f"{scheme}://127.0.0.1:{self.websocket_port}/mqtt"

    def start_broker(self):
        folder, authority = self.data.parent, trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (self.data / "settings.toml").write_text("broker_ca = '../ca.pem'")
        lines = ["allow_anonymous true", "log_dest none", "user root", f"listener {self.port} 127.0.0.1"]
        lines += [f"listener {self.websocket_port} 127.0.0.1", "protocol websockets", "socket_domain ipv4"]
        lines += [f"{part} {folder / 'server.pem'}" for part in ("certfile", "keyfile") if self.secure]
        (config := folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.broker = subprocess.Popen([shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config])
        eventually(lambda: listening(self.port) and listening(self.websocket_port))


@pytest.mark.system
@pytest.mark.parametrize("scheme", ["ws", "wss"])
def test_ink_goes_in_and_a_verdict_comes_out(site, scheme):
    with WebSocketHall(site.settings.data, scheme) as hall:
        (node,) = broker_nodes(load_settings(data=hall.data, broker=hall.url))
        with Pen("desk", nodes=[node], spool=False) as pen:
            for stroke in page_by(ZOE):
                pen.write(stroke)
            pen.end()
            assert pen.flush(90)
        assert eventually(lambda: hall.final("desk"))["writer"] == ZOE
        assert connect_anonymously(node).admitted
        with pytest.raises(UserError, match="opens no WebSocket"):
            connect_anonymously(replace(node, port=hall.http_port, tls=None))
