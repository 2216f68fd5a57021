"""The record, and what people do with it. Start from `gallery.gallery.Gallery`."""
