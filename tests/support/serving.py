"""A generated index on loopback, which can be made to misbehave."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serve(index):
    """Sets `index.url`. `index.fault` may be "down", "silent" or "cut"; `index.requests` records what was asked."""
    index.fault, index.requests, closing = None, [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            index.requests.append((self.path, self.headers.get("Authorization")))
            name, _, file = self.path.strip("/").partition("/")
            if index.fault == "silent":
                return closing.wait(10)
            if index.fault == "down" or name not in index.files:
                return self.send_error(503 if index.fault == "down" else 404)
            page = {"meta": {"api-version": "1.0"}, "name": name, "files": index.files[name]}
            body = (index.folder / name / file).read_bytes() if file else json.dumps(page).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/zip" if file else "application/vnd.pypi.simple.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if file and index.fault == "cut" else body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        index.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield index
        finally:
            closing.set()
            server.shutdown()
