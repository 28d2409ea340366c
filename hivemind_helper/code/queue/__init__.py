"""In which order lines of work are merged, and the steps that get each of them there."""
