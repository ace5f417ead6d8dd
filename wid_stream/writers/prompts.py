"""What the people in a hall copy to enroll: one text for each way in which they may write in an exam."""

from typing import NamedTuple


class Prompt(NamedTuple):
    """A text to copy, how to write it, and the time to allow."""

    title: str
    instruction: str
    text: str
    minutes: float


# Print and joined writing are told apart 80 characters at a time, so each needs over twice that.
PROMPTS = (
    Prompt(
        "Everyday writing",
        "Copy this in your everyday hand, as you would write an answer.",
        "The library opens at six in the summer, and a queue forms by the gate long before that. Most people bring "
        "a flask and a jacket, since the reading room stays cold. By noon every desk is taken, and the lazy ones "
        "have to work on the stairs, with their books piled next to them.",
        2.5,
    ),
    Prompt(
        "Your other way of writing",
        "If you joined your letters just now, copy this in separate letters. If you did not, join them up.",
        "We packed five boxes of jam and quinces into the van and drove north along the coast. The wind was "
        "freezing, but the sky stayed clear all day, and when we reached the village our friends had already lit "
        "a fire and laid the table for supper.",
        2.5,
    ),
    Prompt(
        "Fast writing",
        "Copy this as fast as you can, as in the last minutes of an exam.",
        "To sum up, the evidence points the same way in every case that we examined. Prices rose quickly, wages "
        "did not, and the size of the gap explains why so many workers left their jobs that year.",
        1.5,
    ),
    Prompt(
        "Capitals",
        "Copy this in capital letters.",
        "PLEASE KEEP THE FRONT GATE LOCKED AFTER DARK. EVERY VISITOR MUST SIGN THE BOOK AND WEAR A BADGE. "
        "JUNIOR STAFF MAY REQUEST AN EXTRA KEY AT THE MAIN DESK BY THE PLAZA.",
        1.5,
    ),
    Prompt(
        "Figures",
        "Copy these sums, each on its own line.",
        "4827 + 3965 = 8792\n7013 - 2648 = 4365\n596 × 38 = 22648\n9180 / 45 = 204\n"
        "(17 + 83) × 0.75 = 75\n3x + 29 = 50, x = 7\n16094 - 8357 = 7737\n2y - 46 = 192, y = 119\n"
        "5806 + 4139 = 9945\n271 × 64 = 17344",
        2,
    ),
)
