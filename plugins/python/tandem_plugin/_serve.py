"""The plugin's process: the handshake, gRPC, and the end with the host."""

import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

import grpc

from . import _wire as wire
from ._component import Component, OptionError
from ._service import Requests, Send, Service

VERSION = 1
MAX_ERROR_LENGTH = 2000  # an error travels in a header

Work = SimpleQueue[Callable[[], None]]


def serve(*components: type[Component]) -> NoReturn:
    """Offer the components to the tandem process that started this one, until that is done with them.

    Their methods run on the main thread, one call after another.
    """
    service = Service(components)
    if os.environ.pop("TANDEM_PLUGIN", "") != "tandem":
        sys.exit(
            "this is a Tandem plugin, which tandem starts itself: give it as the command of a [plugin.NAME] table"
        )
    if os.name != "posix":
        sys.exit("Tandem's Python kit runs on Linux and macOS; on Windows, use WSL")
    exit_with_host()

    work: Work = SimpleQueue()
    methods = wire.POOL.FindServiceByName(f"{wire.PACKAGE}.Plugin").methods
    handlers = {
        method.name: handler(method, getattr(service, method.name.lower()), work) for method in methods
    }
    server = grpc.server(
        ThreadPoolExecutor(16),
        [grpc.method_handlers_generic_handler(f"{wire.PACKAGE}.Plugin", handlers)],
        options=[("grpc.max_receive_message_length", -1)],
    )
    socket = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin")
    server.add_insecure_port(f"unix:{socket}")  # its folder is private to the user
    server.start()
    print(f"1|{VERSION}|unix|{socket}|grpc|\ntandem: quiet", flush=True)
    logging.getLogger().setLevel(min(logging.getLogger().level, logging.INFO))
    try:
        while True:
            work.get()()
    except BaseException as end:  # noqa: BLE001 (Python's own exit would wait for gRPC's threads)
        traceback.print_exc()
        os._exit(end.code if isinstance(end, SystemExit) and isinstance(end.code, int) else 1)


def exit_with_host() -> None:
    """End this process and its children when standard input ends, as it does however the host dies."""
    lifeline = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        while os.read(lifeline, 1024):
            pass
        with suppress(OSError):
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


class LogSender(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self.send = send

    def emit(self, record: logging.LogRecord) -> None:
        level = (record.levelno - logging.INFO) * 4 // 10
        self.send({"log": {"level": level, "message": wire.valid(self.format(record))}})


def handler(
    method: Any, call: Callable[[Requests, Send], None], work: Work
) -> grpc.RpcMethodHandler[Any, Any]:
    """Have the main thread answer a call. On the wire, a single message is a stream of one."""
    response = wire.message_class(method.output_type.name)

    def relay(requests: Requests, context: grpc.ServicerContext) -> Iterator[bytes]:
        outbox: SimpleQueue[bytes | Exception | None] = SimpleQueue()

        def send(fields: wire.Fields) -> None:
            sys.stdout.flush()  # the host must see what was printed before it accepts an answer
            outbox.put(response(**fields).SerializeToString())

        def answer() -> None:
            log, end = LogSender(send), None
            if "log" in method.output_type.fields_by_name:
                logging.getLogger().addHandler(log)
            try:
                call(requests, send)
            except Exception as error:  # noqa: BLE001 (the host reports it)
                end = error
            logging.getLogger().removeHandler(log)
            sys.stdout.flush()
            outbox.put(end)

        work.put(answer)
        while isinstance(item := outbox.get(), bytes):
            yield item
        if isinstance(item, OptionError):
            context.set_trailing_metadata((("grpc-status-details-bin", wire.encode_status(item)),))
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, wire.valid(str(item)))
        elif item is not None:
            context.abort(grpc.StatusCode.UNKNOWN, explain(item))

    return grpc.stream_stream_rpc_method_handler(relay, wire.message_class(method.input_type.name).FromString)


def explain(error: Exception) -> str:
    """Return an error's message, and the last places in the plugin's own code that it passed."""
    kit = os.path.dirname(__file__)
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if os.path.dirname(frame.filename) != kit
    ]
    message = f"{type(error).__name__}: {error}" if frames else str(error)
    return wire.valid(f"{message[:MAX_ERROR_LENGTH]}\n{''.join(traceback.format_list(frames[-5:]))}".rstrip())
