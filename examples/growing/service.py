"""A program that grows: it keeps every request that it cannot serve."""

FAILURES: list[bytearray] = []


def serve(request: bytes) -> int:
    samples = bytearray(request)
    try:
        return int(samples)
    except ValueError:
        FAILURES.append(samples)
        return 0
