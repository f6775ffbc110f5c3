"""What logs usually call their columns, the likeliest name first.

They include those of ASSISTments, LKT and OLI Torus. Letter case and punctuation do not matter.
"""


def _with_ids(*words: str) -> tuple[str, ...]:
    return tuple(word + ending for word in words for ending in (" id", ""))


STUDENT = (
    *_with_ids("student", "user", "learner", "pupil", "person", "participant", "examinee"),
    "itest id",
)
KC = (
    *("kc", "kcs", "kc name", "kc id", "knowledge component", "skill", "skills", "skill name"),
    *("skill id", "skill ids", "objective title", "objective", "objective id", "concept"),
    "concept id",
)
OUTCOME = (
    *("correct", "is correct", "correctness", "answered correctly", "outcome", "success", "right"),
    *("score", "result", "accuracy", "acc", "points", "mark", "response", "resp"),
)
ITEM = _with_ids("item", "question", "task", "exercise")
PROBLEM = ("problem", "problem id", "activity id")
STEP = ("step", "part id")
ATTEMPT = (
    *("attempt at step", "part attempt number", "attempt number", "attempt no", "attempt nr"),
    *("attempt num", "attempt", "try", "try number"),
)
TIME = (
    *("timestamp", "time", "cf time", "datetime", "ts", "start time", "date created"),
    *("created at", "answered at", "submitted at", "end time", "date"),
)
# Numbers that go up as a student works.
COUNTER = (
    *("order id", "order", "log id", "log no", "part attempt id", "seq", "sequence number"),
    *("trial", "trial number", "wave", "occasion", "time point"),
)
# Numbers that may, or may not.
PERIOD = ("session", "session number", "sequence", "round", "day", "week", "term")
# Numbers of the rows as they were saved, which say nothing about an answer.
ROW_NUMBER = ("row", "", "id", "row id", "index", "unnamed 0", "x", "index level 0")
