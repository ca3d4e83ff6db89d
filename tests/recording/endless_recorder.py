"""A process that records 300 samples, says each one's number once it is added, and then waits.

Its arguments are the file, the samples in a chunk, and perhaps a size that no file may pass.
"""

import json
import resource
import sys
from pathlib import Path

from made_up import run_of, samples_of

from nucmon.recording.recorder import Recorder
from nucmon.source import Event

RATES = [1000 + 7919 * n % 500 for n in range(299)]

if __name__ == "__main__":
    recorder = Recorder(Path(sys.argv[1]), run_of(), chunk_samples=int(sys.argv[2]))
    if len(sys.argv) > 3:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
    for number, sample in enumerate(samples_of(RATES)):
        recorder.log(Event(sample.t, "TST001", "info", f"before {number}"))
        recorder.add(sample)
        print(number, flush=True)
    timeline = {
        "stopped": recorder.stopped,
        "errors": [event.id for event in recorder.events() if event.level == "error"],
        "times": [recorder.sample(index).t for index in (1, 170, len(recorder) - 1)],
    }
    print(json.dumps(timeline), flush=True)
    sys.stdin.read()
    recorder.close()
