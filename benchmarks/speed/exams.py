"""An exam's commands, start-up included: enrolling a hall, a spot check and an appeal pack. The ink is simulated."""

from collections.abc import Iterator

from rig import eventually, message, save

from speed.inputs import Inputs
from speed.served import Served
from speed.timing import Figure, command, duration
from wid_stream import Stroke
from wid_stream.lab.simulated import SimulatedWriter

ENROLLED, HONEST, STAND_IN = 600, 2000, 500  # characters


def hall(inputs: Inputs) -> Iterator[Figure]:
    seats, scratch = inputs.size.seats, inputs.scratch
    data, hands = ("--data", scratch / "data"), [SimulatedWriter(seed) for seed in range(seats)]
    (plan := scratch / "plan.csv").write_text("candidate,pen\n" + "".join(f"c{n},p{n}\n" for n in range(seats)))

    def figure(what: str, given: str, *words: object) -> Figure:
        return Figure("Command", what, given, duration(command(*words, *data).wall))

    def write(pen: str, session: str, strokes: list[Stroke]) -> None:
        served.client.publish(f"wid/pens/{pen}/ink", message(strokes, session=session, end=True), qos=1)
        eventually(lambda: any(ack["session"] == session for ack in served.of(pen, "ack")))

    with Served(scratch / "data") as served:
        command("hall", "start", "hall", plan, *data)
        served.catch_up()
        for number, hand in enumerate(hands):
            write(f"p{number}", "enrollment", hand.page(ENROLLED))
        served.catch_up()
        yield figure("`hall confirm`", f"{seats} people", "hall", "confirm", "hall")

        command("hall", "end", "hall", "--yes", *data)
        command("sitting", "create", "exam", plan, *data)
        command("sitting", "open", "exam", *data)
        served.catch_up()
        write("p0", "exam", hands[0].page(HONEST) + SimulatedWriter(seats).page(STAND_IN))
        alert, given = eventually(lambda: served.alerts)[0], f"{seats} seats"
        sample = save(scratch / "sample.json", hands[0].page())
        yield figure("`sitting spot-check`", given, "sitting", "spot-check", alert["id"], sample)
        yield figure("`sitting appeal`", given, "sitting", "appeal", "exam", "c0", "--out", scratch / "pack.zip")
