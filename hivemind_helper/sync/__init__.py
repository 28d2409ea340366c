"""The network: fetching and pushing the plan, claims and presence."""
