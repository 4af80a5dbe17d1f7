"use strict";
const replay = document.getElementById("replay");
const game = JSON.parse(replay.dataset.game);
const [canvas, button, slider, speed, status] =
  ["canvas", "button", "input", "select", "output"].map((tag) => replay.querySelector(tag));
const HEADINGS = [[-1, 0], [0, -1], [1, 0], [0, 1]];
const TURNS = { l: 3, f: 0, r: 1 };

// The snake at any move is a stretch of the head's whole path, so scrubbing needs no replaying.
const path = [...game.body].reverse();
const eaten = [0];
let heading = game.heading;
for (const move of game.moves) {
  heading = (heading + TURNS[move]) % 4;
  const [x, y] = path.at(-1).map((value, axis) => value + HEADINGS[heading][axis]);
  const food = game.foods[eaten.at(-1)];
  path.push([x, y]);
  eaten.push(eaten.at(-1) + (x === food[0] && y === food[1] ? 1 : 0));
}

const side = Math.ceil(960 / Math.max(game.width, game.height));
canvas.width = game.width * side;
canvas.height = game.height * side;
const pen = canvas.getContext("2d");

function stroke(cells, colour, cap) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: 0.7 * side, lineCap: cap });
  pen.beginPath();
  pen.moveTo((cells[0][0] + 0.499) * side, (cells[0][1] + 0.5) * side);
  for (const [x, y] of cells) pen.lineTo((x + 0.5) * side, (y + 0.5) * side);
  pen.stroke();
}

function show(move) {
  const snake = path.slice(move - eaten[move], move + game.body.length);
  const food = game.foods[eaten[move]];
  pen.fillStyle = "#1c2833";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  stroke(snake, "#2ecc71", "square");
  if (food) stroke([food], "#ff5a4d", "round");
  stroke(snake.slice(-1), "#eafff3", "square");
  slider.value = move;
  const ending = move === game.moves.length ? `, ending: ${game.ending}` : "";
  status.value = `Move ${move} of ${game.moves.length}, length ${snake.length}${ending}`;
}

let timer = null;

function pause() {
  clearInterval(timer);
  timer = null;
  button.textContent = "Play";
}

function play() {
  let position = slider.valueAsNumber % game.moves.length || 0;
  button.textContent = "Pause";
  timer = setInterval(() => {
    position = Math.min(game.moves.length, position + speed.value / 40);
    show(Math.floor(position));
    if (position === game.moves.length) pause();
  }, 25);
}

button.addEventListener("click", () => (timer === null ? play() : pause()));
slider.addEventListener("input", () => {
  pause();
  show(slider.valueAsNumber);
});
show(0);
