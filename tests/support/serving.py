"""A generated index on loopback, which can be made to misbehave."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serve(index, tls=None):
    """Sets `index.url`. `index.fault` may be "down", "silent" or "cut"; `index.requests` records what was asked.

    `index.absent` is the status for an unknown project, `index.login` a "user:password" that it demands, and
    `index.dated` whether it gives upload times. The page `flat.html` links to every file. `tls` is an SSL context.
    """
    index.absent, index.login, index.dated = 404, None, True
    index.fault, index.requests, closing = None, [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            index.requests.append((self.path, self.headers.get("Authorization")))
            name, _, file = self.path.strip("/").partition("/")
            if index.fault == "silent":
                return closing.wait(10)
            if index.fault == "down":
                return self.send_error(503)
            if (
                index.login
                and self.headers["Authorization"] != f"Basic {base64.b64encode(index.login.encode()).decode()}"
            ):
                return self.send_error(401)
            if name == "flat.html":
                links = (f'<a href="{n}/{each["url"]}">get</a>' for n in index.files for each in index.files[n])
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

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        index.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield index
        finally:
            closing.set()
            server.shutdown()
