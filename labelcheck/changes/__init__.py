"""A dataset over time: what differs between two versions, as the loss sees it."""
