"""Write the synthetic tables `stays.csv` and `new_stays.csv` beside this file."""

from pathlib import Path

import numpy as np
import polars as pl

PATIENTS, NEW_PATIENTS = 400, 3

random = np.random.default_rng(0)
people = PATIENTS + NEW_PATIENTS
who = np.repeat(np.arange(people), random.integers(1, 6, people))
rows = len(who)

age = random.integers(25, 90, people)[who]
weight = random.normal(78, 14, people).round(1)[who]
frailty = random.normal(size=people)[who]  # in no column: it makes one patient's stays alike
ward = random.choice(["cardiology", "general", "surgery"], rows)
nights = 1 + random.poisson(4, rows)
glucose = random.normal(6.5, 1.2, rows).round(2)

risk = (age - 57) / 35 + (nights - 5) / 2.5 + (glucose - 6.5) / 1.5 + (ward == "cardiology")
readmitted = 1.5 * frailty + risk + random.logistic(size=rows) > 1.8

# The leak: aftercare is billed months later, and the bill includes any second stay.
aftercare_cost = random.gamma(4, 60, rows) + readmitted * random.gamma(4, 300, rows)

stays = pl.DataFrame(
    {
        "patient": [f"P{number:03}" for number in who],
        "age": age,
        "weight": weight,
        "ward": ward,
        "nights": nights,
        "glucose": glucose,
        "aftercare_cost": aftercare_cost.astype(int),
        "readmitted": np.where(readmitted, "yes", "no"),
    }
)
here = Path(__file__).parent
stays.filter(who < PATIENTS).write_csv(here / "stays.csv")
new = stays.filter(who >= PATIENTS).unique("patient", keep="first", maintain_order=True)
new.drop("aftercare_cost", "readmitted").write_csv(here / "new_stays.csv")
