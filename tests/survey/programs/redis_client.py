"""Sends each line of its input to the Redis on a Unix socket, and waits for that server to die."""
import contextlib
import os
import socket
import sys
import time

for _ in range(600):
    if not os.path.exists(sys.argv[1]):
        time.sleep(0.1)
with socket.socket(socket.AF_UNIX) as server, contextlib.suppress(ConnectionError):
    server.settimeout(60)
    server.connect(sys.argv[1])
    for words in map(str.split, sys.stdin):
        server.sendall((f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)).encode())
    while server.recv(4096):
        pass
