"""Write old.jsonl and new.jsonl: made-up logs in the format of lm-evaluation-harness."""

import json
import random
from pathlib import Path

draw = random.Random(3).random
old, new = [], []
for item in range(400):
    topic, sign = [("sums", "+"), ("differences", "-"), ("products", "*"), ("ratios", "/")][
        item % 4
    ]
    doc = {"topic": topic, "question": f"{int(draw() * 900)} {sign} {2 + int(draw() * 90)}"}
    was_right = draw() < 0.75
    # The new model mends some errors, and has a new weakness in ratios.
    is_right = draw() > (0.25 if topic == "ratios" else 0.01) if was_right else draw() < 0.3
    for log, right in ((old, was_right), (new, is_right)):
        line = {"doc_id": item, "doc": doc, "filter": "none", "metrics": ["acc"], "acc": int(right)}
        log.append(json.dumps(line) + "\n")
for name, lines in (("old", old), ("new", new)):
    Path(__file__).with_name(f"{name}.jsonl").write_text("".join(lines), newline="\n")
