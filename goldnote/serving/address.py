"""Where the server may listen."""

import ipaddress
import socket
from argparse import ArgumentParser

from django.conf import settings

from annotation.errors import UserError


def add_address_options(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; 127.0.0.1 by default")
    parser.add_argument("--port", type=int, default=8000, help="8000 by default; 0 takes any that is free")


def require_protection(host: str) -> None:
    if not (_is_loopback(host) or settings.IS_BEHIND_TLS or settings.ALLOW_PLAIN_HTTP):
        raise UserError(
            f"Listening on {host} would send notes over the network unencrypted. Put a TLS proxy in front "
            "and set GOLDNOTE_URL to its https:// address, or accept the risk with "
            "GOLDNOTE_ALLOW_PLAIN_HTTP=1."
        )


def free_address(host: str, port: int) -> tuple[str, int]:
    """The IP address and port to listen on, unless they are unsafe or taken. Port 0 gives any free port."""
    require_protection(host)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as trial:
            return trial.getsockname()[0], trial.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Goldnote cannot listen on {host}, port {port}. If another program is using it, choose another "
            f"with --port. The system said: {error}"
        ) from None


def url_of(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
