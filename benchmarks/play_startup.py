"""The time that `rymd play` takes, start-up included: python benchmarks/play_startup.py"""

import statistics
import subprocess
import sys
import time

RUNS = 21


def seconds(*bots: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "rymd", "play", *bots], check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    for bots in (("greedy", "random"), ("planner", "collector"), ("champion", "greedy")):
        times = [seconds(*bots) for _ in range(RUNS)]
        print(
            f"{' '.join(bots):18} median {statistics.median(times):.2f} s, most {max(times):.2f} s"
        )


if __name__ == "__main__":
    main()
