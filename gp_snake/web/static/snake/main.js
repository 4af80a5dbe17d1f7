// Snake's screens: #home, #runs, #run/ID, #study/ID, #playground and #play.

import { startRouter } from "../router.js";
import { duelScreen } from "./duel.js";
import { homeScreen } from "./home.js";
import { playgroundScreen } from "./playground.js";
import { runScreen } from "./run.js";
import { shelfScreen } from "./shelf.js";
import { studyScreen } from "./study.js";

startRouter({ home: homeScreen, runs: shelfScreen, run: runScreen, study: studyScreen, playground: playgroundScreen, play: duelScreen });
