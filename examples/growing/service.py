"""A program that grows: it keeps every request that it cannot serve."""

import time

FAILURES: list[bytes] = []


def serve(number: int) -> int:
    request = (b"forty-two" if number % 4 == 0 else b"42").ljust(4096)
    try:
        return int(request)
    except ValueError:
        FAILURES.append(request)
        return 0


def main() -> None:
    for number in range(4000):
        serve(number)
        time.sleep(0.001)


if __name__ == "__main__":
    main()
