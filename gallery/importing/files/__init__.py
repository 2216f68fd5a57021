"""The files of a folder, a ZIP or an upload, before anything says what they mean."""
