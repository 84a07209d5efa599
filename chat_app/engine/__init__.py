"""One turn: the loop, its steps, consultation, the budget and pausing."""
