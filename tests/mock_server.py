"""An OpenAI-compatible server on a loopback port, which answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def reply(text, reason="stop"):
    """It serves as a chat's reply and as a plain completion."""
    choice = {"index": 0, "text": text, "message": {"content": text}, "finish_reason": reason}
    return {"choices": [choice]}


@contextmanager
def mock_server(respond):
    """`respond(prompt, body)` gives a status, a JSON body, raw bytes, or None to hang up."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = body.get("prompt") or body["messages"][-1]["content"]
            seen.append(
                SimpleNamespace(path=self.path, prompt=prompt, body=body, headers=self.headers)
            )
            if (answer := respond(prompt, body)) is None:
                return
            status = answer if isinstance(answer, int) else 200
            answer = {"error": {"message": f"status {status}"}} if status != 200 else answer
            content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.send_header("Retry-After-Ms", "1")
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/v1", seen=seen)
        finally:
            server.shutdown()
