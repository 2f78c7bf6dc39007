"""Stage 2: each file, once, into small facts.

`stream`, `pool`, `cluster`, `cache` and `jobs` run in the calling process and import no decoder.
Everything else runs in a worker, because decoders crash, hang and write to stderr.
"""
