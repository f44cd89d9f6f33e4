"""A threaded HTTP server under load on loopback. With `remember`, it keeps each request."""

import http.server
import json
import sys
import threading
import urllib.request

REQUESTS = int(sys.argv[1])
SEEN = []


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if "remember" in sys.argv:
            SEEN.append(self.headers)
        body = json.dumps({str(number): self.path for number in range(100)}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def ask(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for number in range(REQUESTS // 4):
        with opener.open(f"http://127.0.0.1:{port}/{number}") as answer:
            assert len(json.load(answer)) == 100


with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    clients = [threading.Thread(target=ask, args=(server.server_port,)) for _ in range(4)]
    for client in clients:
        client.start()
    for client in clients:
        client.join()
