from unsupnlp.cli import main

main(prog_name="unsupnlp")
