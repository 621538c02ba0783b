import contextlib
import select
import socket
import threading


@contextlib.contextmanager
def cutting_first_commit(port, is_applied, after=b""):
    """Yields a port that leads to Postgres, and the list of cuts. The first COMMIT `after` that text gets no answer."""
    cuts = []
    armed = threading.Event()

    def relay(client):
        with client, socket.create_connection(("127.0.0.1", port)) as server:
            while data := (sender := select.select([client, server], [], [])[0][0]).recv(65536):
                if after in data:
                    armed.set()
                if sender is client and b"COMMIT\0" in data and armed.is_set() and not cuts:
                    cuts.append(data)
                    if is_applied:
                        server.sendall(data)
                        server.recv(65536)
                    return
                (server if sender is client else client).sendall(data)

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1], cuts
