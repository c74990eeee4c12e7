"""A Python package index on loopback, with wheels made on the spot."""

import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def wheel(name, source):
    about = f"{name}-1.0.dist-info"
    files = {
        f"{name}.py": source,
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{about}/RECORD"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


@contextmanager
def serving(**modules):
    """Serves each module's source as a package. The server has `host`, `url` and the headers that it was `sent`."""
    pages = {}
    for name, source in modules.items():
        file = f"/{name}-1.0-py3-none-any.whl"
        pages[f"/simple/{name}/"] = f'<a href="{file}">{file[1:]}</a>'.encode()
        pages[file] = wheel(name, source)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.sent.append(dict(self.headers))
            body = pages.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sent = []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/simple/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
