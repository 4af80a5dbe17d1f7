// What the labels on an AI's candidate moves mean.

const WORDS = {
  centre: "it starts in the centre, without a search",
  only: "it was forced: it wins at once, blocks a win, or takes the last cell",
  wins: "it sees a forced win",
  loses: "it sees no way to avoid a loss",
};

export function labelsInWords(view, look) {
  if (!view.candidates.length) return "";
  const side = 1 - view.turn, [, note, move] = view.candidates[0];
  const share = view.players[side].startsWith("network")
    ? "how likely it thinks a person is to play each move"
    : "its score in simulated games after each move, with a draw counting as half a win";
  const meaning = WORDS[note] ?? (note.endsWith("%") ? share : "the value that its search found, higher being better for it");
  const isAlone = /^(minimax|evolved)/.test(view.players[side]) && !["centre", "only"].includes(note);
  const others = isAlone ? " Its search drops a move as soon as it is known to be worse, so the other moves have no values to show." : "";
  return `${look.sides[side]}'s label \u201c${note}\u201d on ${move}: ${meaning}.${others}`;
}
