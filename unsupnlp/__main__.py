"""The `unsupnlp` program."""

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
    from unsupnlp import cli

    cli.main(prog_name="unsupnlp")


if __name__ == "__main__":
    main()
