"""`client.py SOCKET ARGUMENTS` has the server do what `python ARGUMENTS` would do here."""

import marshal
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1])
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.path.realpath("."))))
    status = server.recv(1)
sys.exit(status[0] if status else "The process was killed.")
