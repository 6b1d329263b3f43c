"""Goals that depend on where the agent is: options in a region, and offsets from the agent."""
