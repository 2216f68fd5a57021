"""Web Push: wording each notification, and sending it to the browser's own push service."""

import json
import logging
import re
import threading
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from gallery.notifications import Alert, Destination, Digest, Notifications, Subscription, Topic
from nabi.reach import Reach, reach_of
from nabi.texts import Texts
from nabi.web.rendering import address
from reid_core.errors import NabiError

# A browser supplies the address, and the server must not be sent to any other host.
PUSH_SERVICES = re.compile(
    r"https://(fcm\.googleapis\.com|jmt17\.google\.com|updates\.push\.services\.mozilla\.com"
    r"|[a-z0-9-]+\.(push\.apple|notify\.windows)\.com)/[!-~]{1,2000}"
)
SECRET_BYTES = 16
# A push service wants a contact, and Apple's refuses one at localhost.
CONTACT_WITHOUT_ADDRESS = "mailto:nabi@example.org"
KEPT_SECONDS = 24 * 60 * 60  # by the service, for a phone that is off
TIMEOUT_SECONDS = 10
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 15 * 60
DIGEST_CHECK_SECONDS = 10 * 60
ENDED = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


def require_push_service(destination: Destination) -> None:
    try:
        public_key, secret = (urlsafe_b64decode(f"{text}==") for text in (destination.public_key, destination.secret))
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), public_key)
    except ValueError:
        secret = b""
    if len(secret) != SECRET_BYTES or not PUSH_SERVICES.fullmatch(destination.endpoint):
        raise NabiError("Nabi cannot send notifications to this browser. Try Chrome, Edge, Firefox or Safari.")


def wording(news: Alert | Digest, t: Texts) -> dict[str, str]:
    """What service-worker.js shows. A lock screen is public, so it names no cat, colony or person."""
    if isinstance(news, Digest):
        lines = [f"{t.label(concern)}: {count}" for concern, count in news.counts.items()]
        title, body, to, tag = t("Needs attention"), "\n".join(lines), address("attention"), str(Topic.DIGEST)
    elif news.topic == Topic.INJURY:
        title, body = t("A cat was reported injured"), t("Open Nabi to see it and to answer.")
        to, tag = address("questions"), f"{news.topic}-{news.sighting_id}"
    else:
        title, body = t("A curator has answered you"), t("Open Nabi to read the answer.")
        to, tag = address("sighting", id=news.sighting_id), f"{news.topic}-{news.sighting_id}"
    return {"title": title, "body": body, "address": to, "tag": tag, "lang": t.language}


@dataclass
class Line:
    """The way to one browser. Each has a thread of its own, so a service that hangs delays no other."""

    sending: threading.Thread = field(default_factory=threading.Thread)
    failures: int = 0
    retry_at: float = 0
    digest_check_at: float = 0


class Pushing:
    def __init__(self, notifications: Notifications) -> None:
        self.notifications = notifications
        self.lines: dict[str, Line] = {}  # by endpoint

    @cached_property
    def _private_key(self) -> ec.EllipticCurvePrivateKey:
        curve = ec.SECP256R1()
        return ec.derive_private_key(1 + int.from_bytes(self.notifications.key) % (curve.group_order - 1), curve)

    @property
    def public_key(self) -> str:
        """What a browser subscribes with."""
        point = self._private_key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        return urlsafe_b64encode(point).decode().rstrip("=")

    def send_what_is_due(self) -> None:
        """Begins at most one message for each browser, and waits for none."""
        # Looked at first, so that the record is read only after a thread has noted what it sent.
        busy = {endpoint for endpoint, line in self.lines.items() if line.sending.is_alive()}
        for to in self.notifications.subscriptions():
            if to.destination.endpoint not in busy:
                self._begin(self.lines.setdefault(to.destination.endpoint, Line()), to)

    def _begin(self, line: Line, to: Subscription) -> None:
        if time.monotonic() < line.retry_at:
            return
        news: Alert | Digest | None = self.notifications.next_alert(to)
        if news is None and time.monotonic() >= line.digest_check_at:
            line.digest_check_at = time.monotonic() + DIGEST_CHECK_SECONDS
            news = self.notifications.begin_digest(to)
        if news:
            line.sending = threading.Thread(target=self._send, args=(line, to, news), daemon=True)
            line.sending.start()

    def _send(self, line: Line, to: Subscription, news: Alert | Digest) -> None:
        try:
            status = self._post(to.destination, news)
            if status in ENDED:
                self.notifications.drop(to.destination)
            elif status >= HTTPStatus.MULTIPLE_CHOICES:
                raise NabiError("The push service answered {status}.", status=status)
            else:
                self.notifications.note_sent(to, news)
            line.failures = 0
        except Exception as error:
            if not line.failures:  # a library's message may hold the endpoint, which is the browser's secret
                reason = error if isinstance(error, NabiError) else type(error).__name__
                logging.getLogger(__name__).warning("A notification failed, and will be tried again: %s", reason)
            line.retry_at = time.monotonic() + min(FIRST_RETRY_SECONDS * 2**line.failures, LONGEST_RETRY_SECONDS)
            line.failures += 1

    def _post(self, destination: Destination, news: Alert | Digest) -> int:
        """Returns the service's status."""
        import requests
        from py_vapid import Vapid
        from pywebpush import WebPushException, webpush  # only a gallery that has subscribers pays for these

        require_push_service(destination)
        is_public = destination.origin.startswith("https") and reach_of(destination.origin) == Reach.PUBLIC
        keys = {"p256dh": destination.public_key, "auth": destination.secret}
        with requests.Session() as session:
            session.max_redirects = 0
            try:
                webpush(
                    {"endpoint": destination.endpoint, "keys": keys},
                    json.dumps(wording(news, Texts(destination.language))),
                    Vapid(self._private_key),
                    {
                        "sub": f"https://{urlsplit(destination.origin).hostname}"
                        if is_public
                        else CONTACT_WITHOUT_ADDRESS
                    },
                    timeout=TIMEOUT_SECONDS,
                    ttl=KEPT_SECONDS,
                    headers={"urgency": "normal" if isinstance(news, Digest) else "high"},
                    requests_session=session,
                )
            except WebPushException as refusal:
                if refusal.response is None:
                    raise
                return refusal.response.status_code
        return HTTPStatus.CREATED
