"""A stand-in for a browser's push service, on loopback. It checks the signature and decrypts, as the real two do."""

import json
import os
import re
import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid


def encoded(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.private_key, self.secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self.statuses = {}  # by subscriber, where it is not 201
        self.open = threading.Event()  # while it is cleared, the subscriber "slow" gets no answer
        self.open.set()
        self.attempts = []  # the subscriber of each request
        self.messages = {}  # by subscriber
        self.signers = set()  # the key and the contact

    def subscription(self, subscriber):
        """As a browser's PushSubscription.toJSON() has it."""
        point = self.private_key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": encoded(point), "auth": encoded(self.secret)}
        return {"endpoint": f"{self.address}/{subscriber}", "keys": keys}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, subscriber = self.server, self.path[1:]
        body = self.rfile.read(int(self.headers["content-length"]))
        service.attempts.append(subscriber)
        if subscriber == "slow":
            service.open.wait()
        token, key = re.fullmatch(r"vapid t=(.+),k=(.+)", self.headers["authorization"]).groups()
        claims = json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))
        is_signed = Vapid.verify(self.headers["authorization"]) and claims["aud"] == service.address
        status = service.statuses.get(subscriber, 201 if is_signed else 403)
        if status == 201:
            plain = http_ece.decrypt(body, private_key=service.private_key, auth_secret=service.secret)
            service.signers.add((key, claims["sub"]))
            service.messages.setdefault(subscriber, []).append(json.loads(plain))
        self.send_response(status)
        self.send_header("location", f"{service.address}/elsewhere")
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def push_service(monkeypatch):
    """While it runs, Nabi sends to it and to nothing else."""
    with PushService() as service:
        threading.Thread(target=service.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setattr("nabi.web.pushing.PUSH_SERVICES", re.compile(re.escape(service.address) + r"/\w+"))
        try:
            yield service
        finally:
            service.open.set()
            service.shutdown()
