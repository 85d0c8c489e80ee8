"""`train SIZE TEXT...` writes a SentencePiece model, and `encode MODEL TEXT` writes pieces."""

import sys

import sentencepiece

action, first, *texts = sys.argv[1:]
if action == "train":
    try:
        sentencepiece.SentencePieceTrainer.train(
            input=texts,
            vocab_size=int(first),
            hard_vocab_limit=False,
            minloglevel=2,
            model_writer=sys.stdout.buffer,
        )
    except (RuntimeError, ValueError) as error:
        sys.exit(f"SentencePiece failed with PIECES={first}: {error}")
else:
    model = sentencepiece.SentencePieceProcessor(first)
    with open(texts[0], "rb") as lines:
        for line in lines:
            pieces = model.encode(line.decode().rstrip("\r\n"), out_type=str)
            sys.stdout.buffer.write(f"{' '.join(pieces)}\n".encode())
