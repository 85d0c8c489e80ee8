"""The `unsupnlp` program."""

import gc
import os


def main() -> None:
    """Until a command runs, and after it, there is nothing to clear up: Ctrl-C just exits."""
    interrupted = 130
    try:
        import signal

        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_: os._exit(interrupted))
    except KeyboardInterrupt:
        os._exit(interrupted)
    # Modules, and batches of sentences, are many small objects with no garbage cycle among them.
    gc.set_threshold(100_000)
    from unsupnlp import cli

    try:
        cli.main(prog_name="unsupnlp")
    finally:
        gc.freeze()  # or Python searches them all for cycles as it exits


if __name__ == "__main__":
    main()
