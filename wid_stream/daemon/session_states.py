"""The states of an open session, and every way to get from one to another."""

from enum import Enum, auto


class SessionState(Enum):
    """Where a session stands."""

    WRITING = auto()  # a turn is open
    FINISHING = auto()  # its ink has stopped, and the analyst has been asked for the final verdict
    RESTING = auto()  # it has had that verdict; more ink would begin a new turn
    ENDED = auto()  # every stroke up to its end has come and been analysed, so its ink is deleted


class SessionEvent(Enum):
    """What can change a session's state."""

    NEWS = auto()  # strokes to analyse, or the session's end
    INK_STOPPED = auto()  # it went idle, or all strokes up to its end have been passed on
    ANALYSED = auto()  # the analyst got to the last stroke
    COMPLETE = auto()  # it has an end, and no gap


TRANSITIONS: dict[SessionState, dict[SessionEvent, SessionState]] = {
    SessionState.WRITING: {
        SessionEvent.INK_STOPPED: SessionState.FINISHING,
    },
    SessionState.FINISHING: {
        SessionEvent.NEWS: SessionState.WRITING,
        SessionEvent.ANALYSED: SessionState.RESTING,
    },
    SessionState.RESTING: {
        SessionEvent.NEWS: SessionState.WRITING,
        SessionEvent.COMPLETE: SessionState.ENDED,
    },
    SessionState.ENDED: {},
}


def after(state: SessionState, event: SessionEvent) -> SessionState:
    """The next state. An event that the table does not list for this state changes nothing."""
    return TRANSITIONS[state].get(event, state)
