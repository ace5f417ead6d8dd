// Whether the daemon answers. Reading ink can take minutes, so a late answer alone proves nothing: a second, trivial
// request tells a busy daemon from a silent one.

const LATE = 1500; // ms that a request waits before the daemon is asked whether it is there
const PROBE_PATIENCE = 3000; // ms
const SILENCE_BORNE = 15_000; // ms of silence after which a waiting request is given up
const GATEWAY_FAULTS = [502, 503, 504];

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A proxy's own error page is no answer from the daemon, whose refusals are JSON. */
export const fromDaemon = (response) =>
  !GATEWAY_FAULTS.includes(response.status) || response.headers.get("Content-Type") === "application/json";

/** Fires `change` when the daemon stops or starts answering. */
class Connection extends EventTarget {
  lost = false;
  #heardAt = 0;
  #probe = null;

  heard() {
    this.#heardAt = performance.now();
    this.#become(false);
  }

  /** Marks the connection as lost, and asks until the daemon answers again. */
  async failed() {
    if (this.lost) return;
    this.#become(true);
    while (this.lost) {
      await pause(1000);
      await this.#ask();
    }
  }

  /** Calls `giveUp` if the daemon stays silent, unless `finished` is aborted first. */
  async watch(finished, giveUp) {
    const began = performance.now();
    for (await pause(LATE); !finished.aborted; await pause(LATE)) {
      await this.#ask();
      if (!finished.aborted && performance.now() - Math.max(began, this.#heardAt) > SILENCE_BORNE) return giveUp();
    }
  }

  #ask() {
    return (this.#probe ??= fetch("/health", { cache: "no-store", signal: AbortSignal.timeout(PROBE_PATIENCE) })
      .then(fromDaemon, () => false)
      .then((answered) => {
        this.#probe = null;
        if (answered) this.heard();
        else this.failed();
      }));
  }

  #become(lost) {
    if (lost === this.lost) return;
    this.lost = lost;
    this.dispatchEvent(new Event("change"));
  }
}

export const connection = new Connection();
