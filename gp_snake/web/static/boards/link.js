// Keeps one game's view fresh, and asks the machines for their moves while it is on the screen.

import { api } from "../api.js";
import { notify } from "../dom.js";

const BUSY_MS = 150, IDLE_MS = 1000;
const PACE_MS = 350; // so that two quick machines can be followed
const OUTDATED = 409, GONE = 404, UNREACHABLE = 0;

export const isMachineTurn = (view) => !view.outcome && view.players[view.turn] !== "person";

export async function linkTo(id, shown, signal, onView) {
  const path = `games/${encodeURIComponent(id)}`;
  const fetchView = () => api(shown === null ? path : `${path}?shown=${shown}`);
  let view = await fetchView();
  if (!view.moves.length) shown = null;
  let timer, asked = 0, isActing = false;
  let failure = null; // of the last request

  const wantsMove = () => shown === null && isMachineTurn(view) && !(view.paused || view.thinking || view.trouble);
  const think = () => api(`${path}/think`, "POST", { revision: view.revision });

  function schedule() {
    clearTimeout(timer);
    const pace = view.players.includes("person") ? 0 : PACE_MS;
    const delay = failure ? IDLE_MS : wantsMove() ? pace : view.thinking ? BUSY_MS : IDLE_MS;
    timer = setTimeout(() => signal.aborted || exchange(wantsMove() && !failure ? think : fetchView), delay);
  }

  // Only the answer to the latest request is shown.
  async function exchange(request) {
    const number = ++asked;
    clearTimeout(timer);
    try {
      const latest = await request();
      if (number !== asked || signal.aborted) return;
      if (failure?.status === UNREACHABLE) notify(null);
      failure = null;
      onView((view = latest));
    } catch (error) {
      if (error.status === undefined) throw error;
      if (signal.aborted) return;
      if (error.status === OUTDATED) return exchange(fetchView);
      notify(error.message);
      if (error.status === GONE) return;
      failure = error;
    }
    schedule();
  }

  schedule();
  return {
    first: view,
    async act(action, body = {}) {
      if (isActing) return;
      isActing = true;
      shown = null;
      notify(null);
      await exchange(() => api(`${path}/${action}`, "POST", { revision: view.revision, ...body }));
      isActing = false;
    },
    // The position after so many moves. At the end, the game is live again.
    show(count) {
      shown = count >= view.moves.length ? null : Math.max(0, count);
      return exchange(fetchView);
    },
  };
}
