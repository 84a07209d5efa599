// Guided tours: the offer on the first screen, and the bar that plays one.
import "./offers.js";
import "./player.js";
