// The board games' screens: #new, #history, #settings, #game/7 and #game/7/replay.

import { startRouter } from "../router.js";
import { historyScreen } from "./history.js";
import { playScreen } from "./play.js";
import { settingsScreen } from "./settings.js";
import { setupScreen } from "./setup.js";

startRouter({ new: setupScreen, history: historyScreen, settings: settingsScreen, game: playScreen });
