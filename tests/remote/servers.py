"""Servers on the loopback interface, and clients that can reach nothing else."""

import os
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.core import processes

KEY, SECRET = "dummy-access-key", "dummy-secret-key"
GUARD = "from tests.remote.servers import stay_on_loopback; stay_on_loopback()\n"


def stay_on_loopback():
    def refuse(event, arguments):
        if event == "socket.getaddrinfo":
            host = arguments[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        else:
            return
        if host not in ("127.0.0.1", "localhost"):
            raise OSError(f"tests may not reach {host}")

    sys.addaudithook(refuse)


def environment(s3_port, **more):
    """Nothing in it lets a client find real credentials, AWS or a metadata service."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "FSSPEC_", "DASK_"))}
    return kept | {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_port}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "FSSPEC_CONFIG_DIR": os.devnull,
        "DSDLKIT_MAX_WAIT_SECONDS": str(processes.PATIENCE),
        "no_proxy": "127.0.0.1",
        **more,
    }


@contextmanager
def dead_port(*, accepts=False):
    """A port that is ours, and refuses connections or else accepts them and stays silent."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        if accepts:
            holder.listen(64)
        yield holder.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(f"{self.command} {self.path}")
        with suppress(ConnectionError):
            status = self.server.intercept(self)
            if status is not HANG_UP:
                self._answer(status)

    do_HEAD = do_GET

    def _answer(self, status):
        path = self.server.folder / unquote(self.path.partition("?")[0]).lstrip("/")
        status = status or (200 if path.is_file() else 404)
        content = path.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


HANG_UP = object()


class Web(ThreadingHTTPServer):
    """Serves a folder. `intercept(request)` may wait, or give a status or `HANG_UP` instead."""

    request_queue_size = 64
    daemon_threads = False

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.requests, self.intercept = folder, [], lambda request: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()
        self._thread = threading.Thread(target=self.serve_forever, args=(0.01,))
        self._thread.start()

    def hold(self, request):
        self.released.wait(processes.PATIENCE)

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self._thread.join()
        self.server_close()
