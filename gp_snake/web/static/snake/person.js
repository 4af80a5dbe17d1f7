// A person's game. It runs in the page, so that a key takes effect at once. The rules and the food
// are those of `snake/game.py`, and a test checks that the two agree. No program is ever played
// here.

import { isSame, stepFrom } from "../viewer/game.js";

const wrapped = (bits) => BigInt.asUintN(64, bits);

// SplitMix64, as in `gp/streams.py`.
function draw(key, index) {
  let bits = wrapped(key + BigInt(index + 1) * 0x9e3779b97f4a7c15n);
  bits = wrapped((bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = wrapped((bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  return bits ^ (bits >> 31n);
}

export function personsGame(rules, foodKey) {
  const { width, height, starvation } = rules, hasQuirks = rules.preset === "original", margin = Number(hasQuirks);
  const game = { snake: [...rules.body], heading: rules.heading, time: 0, hunger: 0, ending: null, move };
  const covers = (cell) => game.snake.some((part) => isSame(part, cell));
  const isWall = ([x, y]) => x < 0 || y < 0 || x >= width || y >= height || rules.map?.[y][x] === "#";
  const freeCells = width * height - (rules.map?.join("").match(/#/g)?.length ?? 0);
  let draws = 0;

  function placeFood(alsoFree) {
    const along = (bits, side) => margin + Number((bits * BigInt(side - margin)) >> 32n);
    do {
      const bits = draw(BigInt(foodKey), draws++);
      game.food = [along(bits & 0xffffffffn, width), along(bits >> 32n, height)];
    } while (isWall(game.food) || (covers(game.food) && !isSame(game.food, alsoFree)));
  }

  function move(heading) {
    const target = stepFrom(game.snake[0], heading), eats = isSame(target, game.food);
    const tailMakesWay = isSame(target, game.snake.at(-1)) && !eats;
    if (isWall(target)) game.ending = "wall";
    else if (covers(target) && !tailMakesWay) game.ending = "body";
    if (game.ending) return;
    Object.assign(game, { heading, time: game.time + 1, hunger: eats ? 0 : game.hunger + 1 });
    game.snake.unshift(target);
    if (!eats) game.snake.pop();
    if (game.hunger === starvation) game.ending = "starved";
    else if (game.snake.length === freeCells && eats) Object.assign(game, { ending: "won", food: null });
    else if (eats) placeFood(hasQuirks ? target : null);
  }

  placeFood(null);
  return game;
}
