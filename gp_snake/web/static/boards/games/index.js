// All that the page knows of a game:
//   style, sides       a class for the board, and what the two sides are called
//   cell(x, y)         the name of a cell, counted from the top left
//   cellsOf(move)      the cells that are picked, in order, to make a move
//   background(size), piece(letter), describe(letter)
//   flips              whether a person who plays second sees the board from the other side
//   drags              whether a piece can be dragged
//   numbersPairs       whether a move and its reply share a number
//   variant(move)      optional: what to call each of several moves that have the same cells

import { chess } from "./chess.js";
import { gomoku, tictactoe } from "./rows.js";

export const GAMES = { gomoku, tictactoe, chess };
