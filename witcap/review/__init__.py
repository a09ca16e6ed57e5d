"""Articles' reviews, the sheet that an editor fills in, and the edits that follow."""
