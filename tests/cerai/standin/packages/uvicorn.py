"""Enough of an ASGI server for the stand-in's manager."""

import asyncio
from http.server import BaseHTTPRequestHandler


class Config:
    def __init__(self, app, **settings):
        self.app = app


class Server:
    def __init__(self, config):
        self.app = config.app

    def run(self, sockets):
        while True:
            connection, address = sockets[0].accept()
            with connection:
                Handler(connection, address, self)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))

        async def receive():
            return {"body": body}

        async def send(message):
            if "status" in message:
                self.send_response_only(message["status"])
                self.end_headers()
            else:
                self.wfile.write(message["body"])

        asyncio.run(self.server.app({"type": "http", "path": self.path}, receive, send))
