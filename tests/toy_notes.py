"""Made-up notes in which one phrase gives the answer, for testing the learned models."""

import random
import re

from models_app.engines.examples import truth_of
from models_app.engines.protocol import Example, Target, Training

LONELY = Target("lonely", ("yes", "no"))
GRADE = Target("grade", ("low", "middle", "high", "unknown"))
SYMPTOMS = Target("symptoms", ("cough", "fever", "rash"), several=True)

PHRASES = {
    "yes": "feels lonely at night",
    "no": "enjoys company at night",
    "low": "tumour grade 1",
    "middle": "tumour grade 2",
    "high": "tumour grade 3",
    "unknown": "tumour cannot be graded",
    "cough": "has a barking cough",
    "fever": "spiked a fever",
    "rash": "shows an itchy rash",
}
FILLER = re.findall(
    r"\w+",
    "seen today in clinic with stable weight and good appetite while sleep remains fair so we continue "
    "current tablets then review bloods next month",
)


def notes(target, count, seed=0, filler=8):
    rng = random.Random(seed)
    made = []
    for number in range(count):
        answers = (target.answers[number % len(target.answers)],)
        if target.several:
            answers = tuple(answer for answer in target.answers if rng.random() < 0.4)
        parts = [*rng.choices(FILLER, k=filler), *(PHRASES[answer] for answer in answers)]
        rng.shuffle(parts)
        made.append(Example(" ".join(parts) + ".", answers, f"patient {seed}-{number // 2}"))
    return made


def training(target, count=80, **more):
    return Training(target, notes(target, count), **more)


def texts(examples):
    return [example.text for example in examples]


def truth(examples, target):
    return truth_of((example.answers for example in examples), target)
