import gc
import logging
from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.server import create_server

from annotation.formats import limits
from annotation.management.base import GoldnoteCommand
from goldnote.logs import capture_everything
from goldnote.serving.address import add_address_options, listen
from goldnote.serving.forking import run_on_each_core

logger = logging.getLogger(__name__)


class Command(GoldnoteCommand):
    help = "Run the web server alone, as in a container."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        application = get_wsgi_application()
        # Loads every view now, and not during somebody's first request.
        reverse("home")
        # The collector need never look through all that again.
        gc.freeze()
        capture_everything()
        proxy: dict[str, Any] = {}
        if settings.IS_BEHIND_TLS:
            proxy = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"}}
        with listen(host, port) as listener:
            make_server = partial(
                create_server,
                application,
                sockets=[listener],
                threads=8,
                # A browser keeps up to six connections open.
                connection_limit=500,
                asyncore_use_poll=True,
                max_request_body_size=limits.UPLOAD_BYTES + 2**20,
                ident="Goldnote",
                **proxy,
            )
            logger.info("Serving on %s, port %s", *listener.getsockname()[:2])
            run_on_each_core(make_server)
