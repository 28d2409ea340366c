"""From source text to declarations and uses. It knows neither git nor the plan's store."""
