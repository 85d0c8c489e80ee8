"""What every command does as a process: messages, signals and exit statuses."""

import gc
import logging
import os
import signal
import sys
import threading
from typing import Any

import click

from unsupnlp.errors import InputError, OptionError
from unsupnlp.errors.naming import naming_flags


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does: checkpoints are kept and half-written files go."""


def _terminate(*_: object) -> None:
    raise _Terminated


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


class Program(click.Group):
    def invoke(self, context: click.Context) -> Any:
        # numpy's own threads would only spin: --threads is ours to share out.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Batches of sentences are many small lists with no cycle among them.
        gc.set_threshold(100_000)
        log = logging.getLogger("unsupnlp")
        log.handlers, log.propagate = [_Messages()], False
        log.setLevel(logging.INFO)
        # dask reports each lost worker at length, and we say what matters.
        os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
        logging.getLogger("distributed.client").disabled = True
        sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115 (a closed one is empty)
        previous = signal.signal(signal.SIGTERM, _terminate)
        try:
            with naming_flags():
                return super().invoke(context)
        except OptionError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            # Python flushes stdout as it exits, and would complain of the pipe once more.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            context.exit(128 + signal.SIGPIPE)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this job") from error
        except KeyboardInterrupt as stop:
            status = 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
            if threading.active_count() > 1:  # Python would free arrays that kernels still use
                os._exit(status)
            context.exit(status)
        finally:
            signal.signal(signal.SIGTERM, previous)
