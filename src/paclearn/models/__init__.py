"""Rule lists and scorecards: learn, predict, print, save and export."""
