"""What is on disk: the record, its history and undo, the photo files, and who may change them."""
