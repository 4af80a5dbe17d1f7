// The positions of a recorded game. The moves and foods are given, so no rule is applied here.

export const HEADINGS = [[-1, 0], [0, -1], [1, 0], [0, 1]]; // clockwise, so a turn is an addition
export const TURNS = { l: 3, f: 0, r: 1 };
export const ENDINGS = {
  wall: "hit the wall",
  body: "hit its own body",
  starved: "starved",
  won: "filled the board",
  unfinished: "still going where the replay ends",
};

export const stepFrom = ([x, y], heading, cells = 1) =>
  [x + cells * HEADINGS[heading % 4][0], y + cells * HEADINGS[heading % 4][1]];

export const isSame = (one, other) => one[0] === other?.[0] && one[1] === other[1];

// Returns a function from a move's number to the snake (head first), its heading and the food. The
// snake at any move is a slice of the head's whole path, so a jump to a move replays nothing.
export function positionsOf(game) {
  const path = [...game.body].reverse(), headings = [game.heading], eaten = [0];
  for (const move of game.moves) {
    headings.push((headings.at(-1) + TURNS[move]) % 4);
    path.push(stepFrom(path.at(-1), headings.at(-1)));
    eaten.push(eaten.at(-1) + isSame(path.at(-1), game.foods[eaten.at(-1)]));
  }
  return (move) => ({
    move,
    snake: path.slice(move - eaten[move], move + game.body.length).reverse(),
    heading: headings[move],
    food: game.foods[eaten[move]],
  });
}
