"""Headless Chromium, for tests of pages that must work with no network."""

import shutil
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, sync_playwright


@dataclass
class Visit:
    page: Page
    errors: list[str] = field(default_factory=list)
    """Console errors, uncaught exceptions, and answers such as 404."""
    outside: list[str] = field(default_factory=list)
    """The addresses beyond the first page's origin that were asked for. None was reached."""


@contextmanager
def browse(url, width=1280, height=900, **options):
    """Opens `url`, which may be a `file:` one. `options` are those of Playwright's `new_context`."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")

    def guard(route):
        if urlsplit(route.request.url)[:2] == urlsplit(url)[:2]:
            route.continue_()
        else:
            visit.outside.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        # Playwright's own flags already turn off background networking, updates and sync.
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        try:
            context = browser.new_context(viewport={"width": width, "height": height}, **options)
            visit = Visit(context.new_page())
            context.route("**/*", guard)
            context.on("console", lambda message: message.type == "error" and visit.errors.append(message.text))
            context.on("weberror", lambda error: visit.errors.append(str(error.error)))
            context.on("response", lambda got: got.status >= 400 and visit.errors.append(f"{got.status} {got.url}"))
            visit.page.goto(url)
            yield visit
        finally:
            browser.close()


@contextmanager
def serve_folder(folder):
    """Serves `folder` on loopback, and yields its address."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
