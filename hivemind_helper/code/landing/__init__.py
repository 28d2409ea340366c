"""Where a change's code is: unmerged, merged, abandoned or reverted."""
