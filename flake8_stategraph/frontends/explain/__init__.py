"""What `stategraph explain` and the editor's hover show."""
