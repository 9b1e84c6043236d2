"""A generated index on loopback, which can be made to misbehave, and a proxy to put before it."""

import base64
import json
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class _Quiet(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def _basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


@contextmanager
def listening(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def serve(index, tls=None):
    """Sets `index.url`. `index.fault` may be "down", "silent" or "cut"; `index.requests` records what was asked.

    `index.absent` is the status for an unknown project, `index.login` a "user:password" that it demands, and
    `index.dated` whether it gives upload times. The page `flat.html` links to every file. `tls` is an SSL context.
    """
    index.absent, index.login, index.dated = 404, None, True
    index.fault, index.requests, ended = None, [], threading.Event()

    class Handler(_Quiet):
        def do_GET(self):
            index.requests.append((self.path, self.headers["Authorization"] or self.headers["Proxy-Authorization"]))
            name, _, file = self.path.strip("/").partition("/")
            if index.fault == "silent":
                return ended.wait(10)
            if index.fault == "down":
                return self.send_error(503)
            if index.login and self.headers["Authorization"] != _basic(index.login):
                return self.send_error(401)
            if name == "flat.html":
                links = (f'<a href="/{n}/{each["url"]}">get</a>' for n in index.files for each in index.files[n])
                kind, body = "text/html", "".join(links).encode()
            elif name not in index.files:
                return self.send_error(index.absent)
            elif file:
                kind, body = "application/zip", (index.folder / name / file.partition("?")[0]).read_bytes()
            else:
                files = [{k: v for k, v in f.items() if index.dated or k != "upload-time"} for f in index.files[name]]
                page = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
                kind, body = "application/vnd.pypi.simple.v1+json", json.dumps(page).encode()
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if file and index.fault == "cut" else body)

        do_HEAD = do_GET

    with listening(Handler, tls) as index.url:
        try:
            yield index
        finally:
            ended.set()


@contextmanager
def proxy(routes, tls=None, login=None):
    """A proxy that reaches nothing but indexes of `serve`. It yields its URL.

    `routes` maps the start of a URL to the index that answers in its place, or to a URL to redirect to. All else gets
    403. The proxy ends a tunnel itself, with the SSL context `tls`.
    """

    class Handler(_Quiet):
        origin = ""

        def is_admitted(self):
            if self.origin or not login or self.headers["Proxy-Authorization"] == _basic(login):
                return True
            return self.send_error(407)

        def do_CONNECT(self):
            if self.is_admitted():
                self.send_response(200)
                self.end_headers()
                self.origin = f"https://{self.path.removesuffix(':443')}"
                with suppress(OSError), tls.wrap_socket(self.request, server_side=True) as self.request:
                    self.setup()
                    self.handle_one_request()

        def do_GET(self):
            if not self.is_admitted():
                return
            url = self.origin + self.path
            start = next((start for start in routes if url.startswith(start)), None)
            if start is None:
                return self.send_error(403)
            if isinstance(routes[start], str):
                status, headers, body = 302, [("Location", routes[start] + url.removeprefix(start))], b""
            else:
                with closing(HTTPConnection(urlsplit(routes[start].url).netloc)) as connection:
                    connection.request(self.command, f"/{url.removeprefix(start)}")
                    answer = connection.getresponse()
                    status, headers, body = answer.status, answer.getheaders(), answer.read()
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

    with listening(Handler) as url:
        yield url
