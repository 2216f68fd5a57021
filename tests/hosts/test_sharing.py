import subprocess

import httpx
import pytest

from benchmarks.driving import free_port
from tests.support.proxies import serving_command, with_tunnel_client
from tests.support.servers import TINY_COMMAND


def test_a_tunnel_that_does_not_open_is_one_sentence(tmp_path):
    environment = with_tunnel_client(tmp_path, "echo starting; echo 'login to server failed: timeout'")
    command = [*TINY_COMMAND, "serve", "--share", "--port", str(free_port()), "--data", tmp_path / "data"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    (sentence,) = done.stderr.splitlines()
    assert sentence.startswith("Gradio's tunnel did not open (login to server failed: timeout);")


def test_no_tunnel_runs_unless_it_is_asked_for(tmp_path):
    environment = with_tunnel_client(tmp_path, f"touch {tmp_path}/ran") | {"GRADIO_SHARE": "True"}
    with serving_command(tmp_path, environment, "--port", free_port()) as printed:
        assert "first admin: http://127.0.0.1:" in printed
    assert not (tmp_path / "ran").exists()


def test_a_client_that_is_left_running_does_not_lead_to_the_next_server(tmp_path):
    port = free_port()
    script = f"echo $TUNNELS_PORT > {tmp_path}/port; echo 'start proxy success: http://localhost'"
    environment = with_tunnel_client(tmp_path, script)
    with serving_command(tmp_path, environment, "--share", "--port", port):
        tunnels_end = f"http://127.0.0.1:{int((tmp_path / 'port').read_text())}/healthz"
        assert httpx.get(tunnels_end, timeout=60).is_success
    with serving_command(tmp_path, environment, "--port", port):
        assert httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=60).is_success
        with pytest.raises(httpx.ConnectError):
            httpx.get(tunnels_end)
