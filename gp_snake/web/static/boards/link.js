// Keeps one game's view up to date. Except in a replay, it also asks the AI players to move.

import { UNREACHABLE, WAITING, api, patiently } from "../api.js";
import { notify } from "../dom.js";

const BUSY_MS = 150, IDLE_MS = 1000;
const OUTDATED = 409, GONE = 404;

export const isMachineTurn = (view) => !view.outcome && view.players[view.turn] !== "person";

// `paceMs` returns the pause before an AI player's move.
export async function linkTo(id, { isReplay, paceMs, signal, onView }) {
  const path = `games/${encodeURIComponent(id)}`;
  let shown = isReplay ? 0 : null; // null for the latest position
  const viewPath = () => (shown === null ? path : `${path}?shown=${shown}`), fetchView = () => api(viewPath());
  let view = await patiently(signal, viewPath());
  let timer, asked = 0, actions = Promise.resolve(), actionsWaiting = 0;
  let failure = null; // the last request's error, if it failed
  // A person's action that got no answer: the message to show, and the revision that it was based
  // on.
  let lost = null;

  const wantsMove = () =>
    !isReplay && !actionsWaiting && shown === null && isMachineTurn(view) && !(view.paused || view.thinking || view.trouble);
  const post = (action, body) => api(`${path}/${action}`, "POST", { revision: view.revision, ...body });

  function schedule() {
    clearTimeout(timer);
    const delay = failure ? IDLE_MS : wantsMove() ? paceMs(view) : view.thinking ? BUSY_MS : IDLE_MS;
    timer = setTimeout(() => signal.aborted || actionsWaiting || exchange(wantsMove() && !failure ? () => post("think") : fetchView), delay);
  }

  // Only the answer to the latest request is shown.
  async function exchange(request, ifLost = null) {
    const number = ++asked;
    clearTimeout(timer);
    try {
      const latest = await request();
      if (number !== asked || signal.aborted) return;
      // The game has changed, so the lost action was done after all.
      if (lost && lost.revision !== latest.revision) lost = null;
      if (failure?.status === UNREACHABLE) notify(lost && `${lost.words} The server is back, so try again.`);
      failure = null;
      onView((view = latest));
    } catch (error) {
      if (error.status === undefined) throw error;
      if (signal.aborted) return;
      if (error.status === OUTDATED) {
        if (ifLost) notify(`${ifLost} The game had changed in the meantime.`);
        return exchange(fetchView);
      }
      if (error.status === UNREACHABLE && ifLost) lost = { words: ifLost, revision: view.revision };
      const unanswered = lost ? `${lost.words} The server does not answer.` : WAITING;
      notify(error.status === UNREACHABLE ? unanswered : error.message);
      if (error.status === GONE) return;
      failure = error;
    }
    schedule();
  }

  schedule();
  return {
    first: view,
    // Actions are queued. A move is refused if another action is waiting, since that action is
    // about to change the position.
    act(action, body = {}) {
      const ifLost = action === "move" ? "Your move was not made." : "That was not done.";
      if (actionsWaiting && ["move", "think"].includes(action)) return notify(`${ifLost} Your last action was still under way.`);
      actionsWaiting += 1;
      shown = lost = null;
      notify(null);
      actions = actions.then(async () => {
        await exchange(() => post(action, body), ifLost);
        actionsWaiting -= 1;
        schedule();
      });
    },
    // Shows the position after `count` moves.
    show(count) {
      shown = count >= view.moves.length ? null : Math.max(0, count);
      return exchange(fetchView);
    },
  };
}
