"""What every command does as a process: messages, signals and exit statuses."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from unsupnlp.errors import InputError, OptionError
from unsupnlp.errors.naming import naming_flags

# A thread needs the GIL for a moment between kernels. By default it would wait 5 ms for one that is
# running Python. Tuned on `parse` and `align` with two threads.
_SWITCH_SECONDS = 2e-4


@contextmanager
def _stopping_at_signals(context: click.Context) -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does: checkpoints are kept and half-written files go."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    numbers = [signal.SIGTERM]
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a shell's background job
        numbers.append(signal.SIGINT)
    previous = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    except BaseException as error:
        # A library that is stopped while it is imported may raise an error of its own.
        if not received and not isinstance(error, KeyboardInterrupt):
            raise
        status = 128 + (received[0] if received else signal.SIGINT)
        if threading.active_count() > 1:  # Python would free arrays that kernels still use
            os._exit(status)
        context.exit(status)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _give_up_stdout() -> None:
    """Python flushes stdout as it exits, and would complain of it once more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


class Program(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().main(*arguments, **options)
        except OSError as error:  # of --help or --version, which come before `invoke`
            click.ClickException(f"cannot write <stdout>: {error.strerror}").show()
            sys.exit(1)
        finally:
            try:
                if sys.stdout is not None:
                    sys.stdout.flush()
            except OSError:  # which has been reported
                _give_up_stdout()

    def invoke(self, context: click.Context) -> Any:
        # numpy's own threads would only spin: --threads is ours to share out.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        sys.setswitchinterval(_SWITCH_SECONDS)
        log = logging.getLogger("unsupnlp")
        log.handlers, log.propagate = [_Messages()], False
        log.setLevel(logging.INFO)
        # dask reports each lost worker at length, and we say what matters.
        os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
        logging.getLogger("distributed.client").disabled = True
        sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115 (a closed one is empty)
        try:
            with naming_flags(), _stopping_at_signals(context):
                return super().invoke(context)
        except OptionError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            _give_up_stdout()
            context.exit(128 + signal.SIGPIPE)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this job") from error
